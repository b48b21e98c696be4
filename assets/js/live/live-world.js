// A running world with its controls and both views: what a live world and a challenge share.

import { partsOf, write } from "../dom.js";
import { thousands } from "../format.js";
import { Chart } from "./chart.js";
import { DialControls } from "./dial-controls.js";
import { Lattice } from "./lattice.js";
import { Pacer } from "./pacer.js";
import { moves, ticksOf } from "./program.js";
import { Run } from "./run.js";

const LONGEST_SCRIPT_SECONDS = 25;

export class LiveWorld {
  /** The ticks that the visitor may still run. */
  allowance = () => Infinity;
  onDraw = () => {};
  #script = null;

  constructor(root, world, capacity = 2 * world.span) {
    this.world = world;
    this.parts = partsOf(root);
    this.run = new Run(world, capacity);
    this.lattice = new Lattice(this.parts.god, {
      onView: () => this.redraw(),
      onPoke: (dial, sign) => this.controls.poke(dial, sign),
    });
    this.chart = new Chart(this.parts.chart, world, (gauge) => this.lattice.pointAt(gauge));
    this.controls = new DialControls(this.parts.panels, {
      signs: world.signs,
      onTouch: () => this.#script && this.#endScript("You have the dials."),
      onPulse: () => this.pacer.play(),
    });
    this.pacer = new Pacer(this.parts.panels, {
      step: (ticks) => this.#step(ticks),
      speed: () => Math.max(world.speed, this.#script?.speed ?? 0) * Number(this.parts.speed.value),
      onChange: () => write(this.parts.play, this.pacer.isPlaying ? "Pause" : "Play"),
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
  }

  async restart() {
    this.#script = null;
    this.controls.clear();
    await Promise.all([this.run.restart(), this.redraw()]);
  }

  /**
   * Plays `phases` from the first start, until they end or the visitor takes the dials.
   * A phase has a `caption` and a `program`, and may ask for a `fresh` start.
   */
  async perform(phases, ending) {
    const restarted = this.restart();
    const ticks = ticksOf(phases.flatMap((phase) => phase.program));
    this.#script = { phases: [...phases], ending, left: 0, speed: ticks / LONGEST_SCRIPT_SECONDS };
    this.pacer.play();
    await restarted;
  }

  redraw() {
    return this.#advance([]);
  }

  say(words, isProblem = false) {
    write(this.parts.caption, words);
    this.parts.caption.classList.toggle("problem", isProblem);
  }

  fail(error) {
    this.pacer.pause();
    this.say(`The world stopped: ${error.message}`, true);
  }

  #step(ticks) {
    const script = this.#script;
    if (!script) {
      const length = Math.min(ticks, this.allowance());
      return this.#advance(Array.from({ length }, () => ({ dials: this.controls.next() })));
    }
    if (!script.left && !script.phases.length) {
      this.pacer.pause();
      this.#endScript(script.ending);
      return this.redraw();
    }
    if (!script.left) this.#beginPhase(script, script.phases.shift());
    const length = Math.min(ticks, script.left);
    script.left -= length;
    return this.#advance(Array.from({ length }, () => script.moves.next().value));
  }

  #beginPhase(script, { caption, program, fresh }) {
    if (fresh) this.run.nextStart().catch((error) => this.fail(error));
    Object.assign(script, { moves: moves(program), left: ticksOf(program) });
    this.say(caption);
  }

  #endScript(words) {
    this.#script = null;
    this.controls.show();
    this.say(words);
  }

  async #advance(batch) {
    const { run, controls } = this;
    const reply = await run.advance(batch, this.lattice.view);
    const { dials, gauges } = run.records;
    const applied = Array.from({ length: dials.width }, (_, dial) =>
      dials.ticks ? dials.at(dials.ticks - 1, dial) : 0,
    );
    controls.show(this.#script ? applied : undefined);
    this.lattice.draw(reply, applied);
    this.chart.draw(run.records, { span: this.world.span, resets: run.resets });
    write(this.parts.tick, `tick ${thousands(gauges.ticks)}`);
    this.onDraw();
    return reply.milliseconds;
  }
}
