// The live world beside the editor. It keeps running until an edit gives a world to replace it.

import { LiveWorld } from "../live/live-world.js";
import { offerSharing } from "../live/sharing.js";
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

  /** The `editor` is told how its text fares, in compiling and in running. */
  constructor(options) {
    this.#options = options;
  }

  /** Promises the world, or null if the text has a mistake or a later call has overtaken this. */
  async compile(text, seed) {
    const { language, editor } = this.#options;
    this.cancel();
    const ask = startWorker(new URL("worker.js", import.meta.url));
    this.#compiling = ask;
    const world = await ask("compile", { language, text, seed });
    if (world.mistake) {
      this.cancel();
      editor.showMistake(world.mistake);
      return null;
    }
    this.#compiling = null;
    await this.#show({ ...world, seed, swing: LEAST_SWING }, ask, text);
    return world;
  }

  /** Ends a compilation that is under way. Its promise is never settled. */
  cancel() {
    this.#compiling?.stop();
    this.#compiling = null;
  }

  async #show(world, worker, text) {
    const { holder, template, editor } = this.#options;
    const isCurrent = () => text === editor.text;
    const root = panelsFor(template, world);
    const ask = async (name, argument) => {
      const reply = await worker(name, argument);
      if (reply?.mistake) {
        if (isCurrent()) editor.showMistake(reply.mistake);
        throw new Error(reply.mistake.message.split(". ")[0].replace(/\.$/, ""));
      }
      // A run that blew up leaves nothing behind: neither its scales nor its message.
      if (name === "restart") {
        world.swing = LEAST_SWING;
        if (isCurrent()) editor.showCompiled(world);
      }
      if (reply?.gauges) {
        widenSwing(world, reply.gauges);
        showScales(root, reply.shown, world.swing);
      }
      return reply;
    };
    const [before, live] = [this.#shown, new LiveWorld(root, world, { ask })];
    this.#shown = { live, worker };
    const { view, play, reset, showMe } = live.parts;
    view.selectedIndex = Math.max(0, world.views.indexOf(before?.live.parts.view.value));
    const begin = () => {
      if (!this.#isPaused) live.pacer.play();
      live.invite();
    };
    reset.addEventListener("click", () => live.restart().then(begin));
    showMe.addEventListener("click", () => live.perform(world.story, "Press Play to carry on."));
    offerSharing(root, live);
    play.addEventListener("click", () => {
      this.#isPaused = !live.pacer.isPlaying;
    });
    before?.live.pacer.pause();
    before?.worker.stop();
    holder.replaceChildren(root);
    await live.load();
    root.dataset.state = "ready";
    begin();
  }
}

/** The heat map's scale grows with the readings, as no trial run has measured it. */
function widenSwing(world, gauges) {
  for (const [at, reading] of gauges.entries()) {
    const change = Math.abs(reading - world.resting[at % world.gauges]);
    if (change > 1.5 * world.swing) world.swing = Number(change.toPrecision(1));
  }
}
