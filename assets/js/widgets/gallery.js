// Stills that turn into their films while pointed at, or all at once at the press of a button.

import { prefersStillness } from "../theme.js";

function play(still) {
  if (!still.querySelector("video")) {
    const video = document.createElement("video");
    Object.assign(video, { muted: true, loop: true, playsInline: true, ariaHidden: "true" });
    video.src = still.dataset.film;
    still.append(video);
  }
  // If the film cannot play, the still stays in view.
  still
    .querySelector("video")
    .play()
    .catch(() => {});
}

function stop(still) {
  still.querySelector("video")?.remove();
}

export function mount(root) {
  const stills = [...root.querySelectorAll(".still")];
  const button = root.querySelector("button");
  const isPlayingAll = () => button?.ariaPressed === "true";
  const playAll = (wanted) => {
    button.ariaPressed = String(wanted);
    stills.forEach(wanted ? play : stop);
  };
  for (const still of stills) {
    const tile = still.closest("a");
    for (const type of ["pointerenter", "focus"]) {
      tile.addEventListener(type, () => prefersStillness() || play(still));
    }
    for (const type of ["pointerleave", "blur"]) {
      tile.addEventListener(type, () => isPlayingAll() || stop(still));
    }
  }
  button?.addEventListener("click", () => playAll(!isPlayingAll()));
  new IntersectionObserver((entries) => {
    if (!entries.at(-1).isIntersecting && isPlayingAll()) playAll(false);
  }).observe(root);
}
