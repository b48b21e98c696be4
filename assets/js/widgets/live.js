// A world that runs in the page, with its dials in the visitor's hands.

import { isShareLink, LinkError, readLink } from "../live/link.js";
import { LiveWorld } from "../live/live-world.js";
import { offerSharing } from "../live/sharing.js";
import { loadJson } from "../load.js";
import { prefersStillness } from "../theme.js";

const YOUR_TURN = "Press Play to carry on from here, or Reset.";

export async function mount(root) {
  const live = new LiveWorld(root, await loadJson(root.dataset.src));
  const { reset, showMe } = live.parts;
  const invite = () => {
    if (!prefersStillness()) live.pacer.play();
    live.invite();
  };
  await live.load();
  reset.addEventListener("click", () => {
    // A reload would otherwise replay a shared run that the visitor has left.
    if (isShareLink(location.hash)) history.replaceState(null, "", location.href.split("#")[0]);
    live.restart();
    invite();
  });
  showMe.addEventListener("click", () => performStory(live));
  offerSharing(root, live);
  addEventListener("hashchange", () => followLink(live));
  if (isShareLink(location.hash)) await followLink(live);
  else if ("repeats" in root.dataset && !prefersStillness()) performStory(live, true);
  else invite();
}

/** Captions tell what happens in the world as drawn, which need not happen in an altered one. */
function performStory(live, repeats = false) {
  const { story, lesson } = live.world;
  const isAltered = () => live.run.log.isAltered || Object.keys(live.run.constants).length;
  const phases = story.map(({ caption, program }, at) => {
    const words = () => (isAltered() ? `without your changes, “${caption}”` : caption);
    return { caption: () => `${at + 1} of ${story.length}: ${words()}`, program };
  });
  const outcome = () =>
    isAltered() ? "That was the filmed experiment, with your changes." : lesson;
  live.perform(phases, () => `${outcome()} ${YOUR_TURN}`, repeats);
}

async function followLink(live) {
  if (!isShareLink(location.hash)) return;
  try {
    const { parts, isStale } = await readLink(live.world, location.hash);
    const warning = isStale ? " The world has changed since, so it may go differently." : "";
    const phases = parts.map((part) => ({ ...part, caption: `Replaying a shared run.${warning}` }));
    await live.perform(phases, `That was the shared run.${warning} ${YOUR_TURN}`);
    if (prefersStillness()) {
      live.pacer.pause();
      live.say(`Press Play to replay the shared run.${warning}`);
    }
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    const page = document.querySelector("[data-links-of]");
    if (page && page.dataset.linksOf === error.cause) location.replace(page.href + location.hash);
    else live.say(error.message, true);
  }
}
