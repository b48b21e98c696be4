// A world in a worker, with a record of all that has gone into it and come out.

import { ProgramLog } from "./program.js";
import { RingBuffer } from "./ring-buffer.js";
import { startWorker } from "./worker-client.js";

const SITE = new URL("../../../", import.meta.url);

export class Run {
  /** One for each start that has been used, in order. */
  logs = [];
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

  get log() {
    return this.logs.at(-1);
  }

  get ticks() {
    return this.logs.reduce((sum, log) => sum + log.ticks, 0);
  }

  /** The ticks at which a fresh start began, after the first. */
  get resets() {
    let sum = 0;
    return this.logs.slice(0, -1).map((log) => {
      sum += log.ticks;
      return sum;
    });
  }

  /** Forgets everything, and goes back to the first start. */
  restart() {
    this.logs = [];
    this.records = {
      dials: new RingBuffer(this.#world.dials, this.#capacity),
      gauges: new RingBuffer(this.#world.gauges, this.#capacity),
    };
    return this.nextStart();
  }

  /** Keeps the records, and goes on from another start. */
  nextStart() {
    const { starts } = this.#world.files;
    const address = starts[this.logs.length % starts.length];
    this.logs.push(new ProgramLog());
    return this.#ask("restart", inSite(address));
  }

  /** Runs a tick for each move. Promises the worker's reply, with a picture if given a `view`. */
  async advance(moves, view) {
    const { records } = this;
    for (const move of moves) this.log.add(move);
    const dials = Float32Array.from(moves.flatMap((move) => move.dials));
    const reply = await this.#ask("advance", { dials, view });
    records.dials.append(dials);
    records.gauges.append(reply.gauges);
    return reply;
  }
}

const inSite = (path) => new URL(path, SITE).href;
