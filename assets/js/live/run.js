// A world in a worker, with a record of all that has gone into it and come out.

import { Journal } from "./program.js";
import { Record } from "./record.js";
import { startWorker } from "./remote.js";

const SITE = new URL("../../../", import.meta.url);

export class Run {
  /** One for each start that has been used, in order. */
  journals = [];
  records;
  #ask = startWorker();
  #world;
  #capacity;

  /** `world` comes from site_builder/live/scene.py. The records keep `capacity` ticks. */
  constructor(world, capacity) {
    this.#world = world;
    this.#capacity = capacity;
  }

  async load() {
    const { rule, laws } = this.#world.files;
    await this.#ask("load", { rule: inSite(rule), laws: inSite(laws) });
  }

  get journal() {
    return this.journals.at(-1);
  }

  get ticks() {
    return this.journals.reduce((sum, journal) => sum + journal.ticks, 0);
  }

  /** The ticks at which a fresh start began, after the first. */
  get resets() {
    let sum = 0;
    return this.journals.slice(0, -1).map((journal) => {
      sum += journal.ticks;
      return sum;
    });
  }

  /** Forgets everything, and goes back to the first start. */
  restart() {
    this.journals = [];
    this.records = {
      dials: new Record(this.#world.dials, this.#capacity),
      gauges: new Record(this.#world.gauges, this.#capacity),
    };
    return this.nextStart();
  }

  /** Keeps the records, and goes on from another start. */
  nextStart() {
    const { starts } = this.#world.files;
    const address = starts[this.journals.length % starts.length];
    this.journals.push(new Journal());
    return this.#ask("restart", inSite(address));
  }

  /** Runs a tick for each move. Promises the worker's reply, with a picture if given a `view`. */
  async advance(moves, view) {
    const { records } = this;
    for (const move of moves) this.journal.add(move);
    const dials = Float32Array.from(moves.flatMap((move) => move.dials));
    const reply = await this.#ask("advance", { dials, view });
    records.dials.append(dials);
    records.gauges.append(reply.gauges);
    return reply;
  }
}

const inSite = (path) => new URL(path, SITE).href;
