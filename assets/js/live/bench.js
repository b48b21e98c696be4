// A running world with its controls and both views: what a live world and a challenge share.

import { Chart } from "./chart.js";
import { Desk } from "./desk.js";
import { Lattice } from "./lattice.js";
import { Pacer } from "./pacer.js";
import { moves, ticksOf } from "./program.js";
import { Run } from "./run.js";
import { partsOf, thousands, write } from "./words.js";

const LONGEST_SHOW_SECONDS = 25;

export class Bench {
  /** The ticks that the visitor may still run. */
  allowance = () => Infinity;
  onDraw = () => {};
  #show = null;

  constructor(root, world, capacity = 2 * world.span) {
    this.world = world;
    this.parts = partsOf(root);
    this.run = new Run(world, capacity);
    this.lattice = new Lattice(this.parts.god, {
      onView: () => this.redraw(),
      onPoke: (dial, sign) => this.desk.poke(dial, sign),
    });
    this.chart = new Chart(this.parts.chart, world, (gauge) => this.lattice.pointAt(gauge));
    this.desk = new Desk(this.parts.panels, {
      signs: world.signs,
      onTouch: () => this.#show && this.#endShow("You have the dials."),
      onPulse: () => this.pacer.play(),
    });
    this.pacer = new Pacer(this.parts.panels, {
      step: (ticks) => this.#step(ticks),
      speed: () => Math.max(world.speed, this.#show?.speed ?? 0) * Number(this.parts.speed.value),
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
    this.#show = null;
    this.desk.clear();
    await Promise.all([this.run.restart(), this.redraw()]);
  }

  /**
   * Plays `phases` from the first start, until they end or the visitor takes the dials.
   * A phase has a `caption` and a `program`, and may ask for a `fresh` start.
   */
  async perform(phases, ending) {
    const restarted = this.restart();
    const ticks = ticksOf(phases.flatMap((phase) => phase.program));
    this.#show = { phases: [...phases], ending, left: 0, speed: ticks / LONGEST_SHOW_SECONDS };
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
    const show = this.#show;
    if (!show) {
      const length = Math.min(ticks, this.allowance());
      return this.#advance(Array.from({ length }, () => ({ dials: this.desk.next() })));
    }
    if (!show.left && !show.phases.length) {
      this.pacer.pause();
      this.#endShow(show.ending);
      return this.redraw();
    }
    if (!show.left) this.#beginPhase(show, show.phases.shift());
    const length = Math.min(ticks, show.left);
    show.left -= length;
    return this.#advance(Array.from({ length }, () => show.moves.next().value));
  }

  #beginPhase(show, { caption, program, fresh }) {
    if (fresh) this.run.nextStart().catch((error) => this.fail(error));
    Object.assign(show, { moves: moves(program), left: ticksOf(program) });
    this.say(caption);
  }

  #endShow(words) {
    this.#show = null;
    this.desk.show();
    this.say(words);
  }

  async #advance(batch) {
    const { run, desk } = this;
    const reply = await run.advance(batch, this.lattice.view);
    const { dials, gauges } = run.records;
    const applied = Array.from({ length: dials.width }, (_, dial) =>
      dials.ticks ? dials.at(dials.ticks - 1, dial) : 0,
    );
    desk.show(this.#show ? applied : undefined);
    this.lattice.draw(reply, applied);
    this.chart.draw(run.records, { span: this.world.span, resets: run.resets });
    write(this.parts.tick, `tick ${thousands(gauges.ticks)}`);
    this.onDraw();
    return reply.milliseconds;
  }
}
