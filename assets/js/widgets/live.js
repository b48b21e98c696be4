// A world that runs in the page, with its dials in the visitor's hands.

import { Bench } from "../live/bench.js";
import { LinkError, PREFIX, readLink } from "../live/link.js";
import { offerTakeaway } from "../live/takeaway.js";
import { loadJson } from "../load.js";
import { prefersStillness } from "../theme.js";

const YOUR_TURN = "Press Play to carry on from here, or Reset.";

export async function mount(root) {
  const world = await loadJson(root.dataset.src);
  const bench = new Bench(root, world);
  const { caption, reset, showMe } = bench.parts;
  const invitation = caption.textContent;
  await bench.load();
  reset.addEventListener("click", () => {
    bench.say(invitation);
    bench.restart();
  });
  showMe.addEventListener("click", () => {
    const phases = world.story.map(({ caption, program }, at) => ({
      caption: `${at + 1} of ${world.story.length}: ${caption}`,
      program,
    }));
    bench.perform(phases, `${world.law} ${YOUR_TURN}`);
  });
  offerTakeaway(root, bench);
  addEventListener("hashchange", () => followLink(bench));
  if (location.hash.startsWith(PREFIX)) await followLink(bench);
  else if (!prefersStillness()) bench.pacer.play();
}

async function followLink(bench) {
  if (!location.hash.startsWith(PREFIX)) return;
  try {
    const { program, isStale } = await readLink(bench.world, location.hash);
    const warning = isStale ? " The world has changed since, so it may go differently." : "";
    const caption = `Replaying a shared run.${warning}`;
    await bench.perform([{ caption, program }], `That was the shared run.${warning} ${YOUR_TURN}`);
    if (prefersStillness()) {
      bench.pacer.pause();
      bench.say(`Press Play to replay the shared run.${warning}`);
    }
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    bench.say(error.message, true);
  }
}
