// A world that runs in the page, with its dials in the visitor's hands.

import { LinkError, PREFIX, readLink } from "../live/link.js";
import { LiveWorld } from "../live/live-world.js";
import { offerSharing } from "../live/sharing.js";
import { loadJson } from "../load.js";
import { prefersStillness } from "../theme.js";

const YOUR_TURN = "Press Play to carry on from here, or Reset.";

export async function mount(root) {
  const world = await loadJson(root.dataset.src);
  const live = new LiveWorld(root, world);
  const { caption, reset, showMe } = live.parts;
  const invitation = caption.textContent;
  await live.load();
  reset.addEventListener("click", () => {
    live.say(invitation);
    live.restart();
  });
  showMe.addEventListener("click", () => {
    const phases = world.story.map(({ caption, program }, at) => ({
      caption: `${at + 1} of ${world.story.length}: ${caption}`,
      program,
    }));
    live.perform(phases, `${world.law} ${YOUR_TURN}`);
  });
  offerSharing(root, live);
  addEventListener("hashchange", () => followLink(live));
  if (location.hash.startsWith(PREFIX)) await followLink(live);
  else if (!prefersStillness()) live.pacer.play();
}

async function followLink(live) {
  if (!location.hash.startsWith(PREFIX)) return;
  try {
    const { program, isStale } = await readLink(live.world, location.hash);
    const warning = isStale ? " The world has changed since, so it may go differently." : "";
    const caption = `Replaying a shared run.${warning}`;
    await live.perform([{ caption, program }], `That was the shared run.${warning} ${YOUR_TURN}`);
    if (prefersStillness()) {
      live.pacer.pause();
      live.say(`Press Play to replay the shared run.${warning}`);
    }
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    live.say(error.message, true);
  }
}
