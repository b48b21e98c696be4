// Stills that turn into their films while pointed at, or all at once at the press of a button.

import { create } from "../dom.js";
import { prefersStillness } from "../theme.js";

function play(still) {
  const silent = { muted: true, loop: true, playsInline: true, ariaHidden: "true" };
  const video =
    still.querySelector("video") ??
    still.appendChild(create("video", { ...silent, src: still.dataset.film }));
  // If the film cannot play, the still stays in view.
  video.play().catch(() => {});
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
