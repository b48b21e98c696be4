// A running world with its controls and both views: what a live world and a challenge share.

import { partsOf, write } from "../dom.js";
import { thousands } from "../format.js";
import { Chart } from "./chart.js";
import { ConstantControls } from "./constants.js";
import { DialControls } from "./dial-controls.js";
import { Lattice } from "./lattice.js";
import { Pacer } from "./pacer.js";
import { moves, ticksOf } from "./program.js";
import { Run } from "./run.js";

const LONGEST_SCRIPT_SECONDS = 25;

/** Its events are "draw", "alter" when constants change, and "move" when the run goes on or back. */
export class LiveWorld extends EventTarget {
  /** The ticks that the visitor may still run. */
  allowance = () => Infinity;
  #script = null;
  #controls;
  #isInviting = false;

  /** The records keep `capacity` ticks. `ask` stands in for worker.js: see worker-client.js. */
  constructor(root, world, { capacity = 2 * world.span, ask } = {}) {
    super();
    this.world = world;
    this.parts = partsOf(root);
    this.#controls = root.querySelectorAll("button, select, input, .live-places");
    this.isBusy = true;
    this.run = new Run(world, capacity, ask);
    this.lattice = new Lattice(this.parts.god, {
      onView: () => this.redraw(),
      onPoke: (dial, sign) => this.controls.poke(dial, sign),
    });
    this.constants = new ConstantControls(this.parts.god, world, (all) => this.alter(all));
    this.chart = new Chart(this.parts.chart, world, (gauge) => this.lattice.pointAt(gauge));
    this.controls = new DialControls(this.parts.panels, {
      signs: world.signs,
      onTouch: () => this.#script && this.#endScript("You have the dials."),
      onPulse: () => this.pacer.play(),
    });
    this.pacer = new Pacer(this.parts.panels, {
      step: (ticks) => this.#step(ticks),
      speed: () => Math.max(world.speed, this.#script?.speed ?? 0) * Number(this.parts.speed.value),
      onChange: () => this.#showPlaying(),
      onFailure: (error) => this.fail(error),
    });
    this.parts.play.addEventListener("click", () =>
      this.pacer.isPlaying ? this.pacer.pause() : this.pacer.play(),
    );
  }

  async load() {
    await this.run.load();
    await this.restart();
    this.lattice.pointAt(this.chart.gauge);
    this.isBusy = false;
  }

  /** While it is, no control can be worked, by pointer or by keyboard. */
  set isBusy(isBusy) {
    for (const control of this.#controls) control.toggleAttribute("inert", isBusy);
  }

  async restart() {
    this.release();
    this.dispatchEvent(new Event("move"));
    await Promise.all([this.run.restart(), this.redraw()]);
  }

  alter(constants) {
    this.run.alter(constants).catch((error) => this.fail(error));
    this.constants.show(constants);
    this.dispatchEvent(new Event("alter"));
  }

  /** Goes back to the first start, and then follows the `phases`, over and over if it `repeats`. */
  async perform(phases, ending, repeats = false) {
    const restarted = this.restart();
    this.follow(phases, { ending, again: repeats && (() => this.perform(phases, ending, true)) });
    await restarted;
  }

  /**
   * Plays `phases` within about so many `seconds`, unless the visitor takes the dials. A phase has
   * a `caption` and a `program`, and may ask for a `fresh` start or for other `constants`.
   * After the last, it says the `ending`. Words may be given as a function. `onEnd()` follows
   * however it ends, even if that is early. With `again()`, that takes the ending's place.
   */
  follow(phases, { ending, seconds = LONGEST_SCRIPT_SECONDS, onEnd, again }) {
    const speed = ticksOf(phases.flatMap((phase) => phase.program)) / seconds;
    this.release();
    this.#script = { phases: [...phases], left: 0, speed, ending, onEnd, again };
    this.pacer.play();
  }

  /** Drops any script, and rests the dials. */
  release() {
    this.#dropScript();
    this.controls.clear();
  }

  redraw() {
    return this.#advance([]);
  }

  say(words, isProblem = false) {
    write(this.parts.caption, typeof words === "function" ? words() : words);
    this.parts.caption.classList.toggle("problem", isProblem);
    this.#isInviting = false;
  }

  /** Says what the visitor can do. Until other words come, that follows Play and Pause. */
  invite() {
    const { playing, paused } = this.parts.caption.dataset;
    this.say(this.pacer.isPlaying ? playing : paused);
    this.#isInviting = true;
  }

  fail(error) {
    const isAltered = Object.keys(this.run.constants).length;
    const advice = isAltered
      ? " Restore the constants, or try others, and go back to the start."
      : "";
    this.pacer.pause();
    this.say(`The world stopped: ${error.message}.${advice}`, true);
  }

  #showPlaying() {
    const { isPlaying } = this.pacer;
    write(this.parts.play, isPlaying ? "Pause" : "Play");
    if (this.#isInviting) this.invite();
    if (!isPlaying) return;
    if (this.parts.caption.matches(".problem")) this.say("");
    this.dispatchEvent(new Event("move"));
  }

  async #step(ticks) {
    const script = this.#script;
    if (!script) {
      const length = Math.min(ticks, this.allowance());
      return this.#advance(Array.from({ length }, () => ({ dials: this.controls.next() })));
    }
    if (!script.left && script.phases.length) this.#beginPhase(script, script.phases.shift());
    const length = Math.min(ticks, script.left);
    const batch = Array.from({ length }, () => script.moves.next().value);
    script.left -= length;
    // The controls hold these settings, so that a visitor who takes one dial leaves the others.
    if (length) this.controls.set(batch.at(-1).dials);
    const milliseconds = await this.#advance(batch);
    if (script !== this.#script || script.left || script.phases.length) return milliseconds;
    if (script.again) {
      await script.again();
    } else {
      this.pacer.pause();
      this.controls.clear();
      this.#endScript(script.ending);
    }
    return milliseconds;
  }

  #beginPhase(script, { caption, program, fresh, constants }) {
    if (fresh) this.run.nextStart().catch((error) => this.fail(error));
    if (constants) this.alter(constants);
    Object.assign(script, { moves: moves(program), left: ticksOf(program) });
    this.say(caption);
  }

  #endScript(words) {
    this.say(words);
    this.#dropScript();
  }

  #dropScript() {
    const script = this.#script;
    this.#script = null;
    script?.onEnd?.();
  }

  async #advance(batch) {
    const { run } = this;
    const reply = await run.advance(batch, this.lattice.view);
    const { dials, gauges } = run.records;
    const applied = Array.from({ length: dials.width }, (_, dial) =>
      dials.ticks ? dials.at(dials.ticks - 1, dial) : 0,
    );
    this.lattice.draw(reply, applied, gauges.ticks);
    this.chart.draw(run.records, { span: this.world.span, resets: run.resets });
    write(this.parts.tick, `tick ${thousands(gauges.ticks)}`);
    this.dispatchEvent(new Event("draw"));
    return reply.milliseconds;
  }
}
