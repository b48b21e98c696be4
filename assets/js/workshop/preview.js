// The live world beside the editor. It keeps running until an edit gives a world to replace it.

import { LiveWorld } from "../live/live-world.js";
import { startWorker } from "../live/worker-client.js";
import { prefersStillness } from "../theme.js";
import { panelsFor, showScales } from "./panels.js";

const LEAST_SWING = 0.25;

export class Preview {
  #options;
  #compiling;
  #shown;
  /** The visitor's wish, which outlasts each world. */
  #isPaused = prefersStillness();

  /** `onMistake(mistake, text)` follows one in compiling a text, or in running it. */
  constructor(options) {
    this.#options = options;
  }

  /** Promises the world, or null if the text has a mistake or a later call has overtaken this. */
  async compile(text, seed) {
    const { language, onMistake } = this.#options;
    this.cancel();
    const ask = startWorker(new URL("worker.js", import.meta.url));
    this.#compiling = ask;
    const world = await ask("compile", { language, text, seed });
    if (world.mistake) {
      this.cancel();
      onMistake(world.mistake, text);
      return null;
    }
    this.#compiling = null;
    await this.#show({ ...world, swing: LEAST_SWING }, ask, text);
    return world;
  }

  /** Ends a compilation that is under way. Its promise is never settled. */
  cancel() {
    this.#compiling?.stop();
    this.#compiling = null;
  }

  async #show(world, worker, text) {
    const { holder, template, onMistake } = this.#options;
    const root = panelsFor(template, world);
    const ask = async (name, argument) => {
      const reply = await worker(name, argument);
      if (reply?.mistake) {
        onMistake(reply.mistake, text);
        throw new Error("it met the mistake named under the preset");
      }
      if (reply?.gauges) {
        widenSwing(world, reply.gauges);
        showScales(root, reply.shown, world.swing);
      }
      return reply;
    };
    const [before, live] = [this.#shown, new LiveWorld(root, world, { ask })];
    this.#shown = { live, worker };
    const { view, play, reset, showMe, caption } = live.parts;
    view.selectedIndex = Math.max(0, world.views.indexOf(before?.live.parts.view.value));
    const invitation = caption.textContent;
    reset.addEventListener("click", () => live.restart().then(() => live.say(invitation)));
    showMe.addEventListener("click", () => live.perform(world.story, "Press Play to carry on."));
    play.addEventListener("click", () => {
      this.#isPaused = !live.pacer.isPlaying;
    });
    before?.live.pacer.pause();
    before?.worker.stop();
    holder.replaceChildren(root);
    await live.load();
    root.dataset.state = "ready";
    if (!this.#isPaused) live.pacer.play();
  }
}

/** The heat map's scale grows with the readings, as no trial run has measured it. */
function widenSwing(world, gauges) {
  for (const [at, reading] of gauges.entries()) {
    const change = Math.abs(reading - world.resting[at % world.gauges]);
    if (change > 1.5 * world.swing) world.swing = Number(change.toPrecision(1));
  }
}
