// A world in a worker, with a record of all that has gone into it and come out.

import { ProgramLog } from "./program.js";
import { RingBuffer } from "./ring-buffer.js";
import { startWorker } from "./worker-client.js";

const SITE = new URL("../../../", import.meta.url);

export class Run {
  /** One for each start that has been used, in order. */
  logs = [];
  records;
  /** Those that differ from the world's own. They outlast a restart. */
  constants = {};
  #ask;
  #world;
  #capacity;

  /** `world` comes from site_builder/live/scene.py. The records keep `capacity` ticks. */
  constructor(world, capacity, ask = startWorker()) {
    this.#world = world;
    this.#capacity = capacity;
    this.#ask = ask;
  }

  async load() {
    const { rule, laws, relaid } = this.#world.files;
    const other = relaid && { ...relaid, laws: inSite(relaid.laws) };
    await this.#ask("load", { rule: inSite(rule), laws: inSite(laws), relaid: other });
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

  /** Once this has succeeded, `nextStart` cannot fail. */
  fetchNextStart() {
    return this.#ask("fetchStart", this.#nextAddress);
  }

  /** Keeps the records, and goes on from another start. */
  nextStart() {
    const address = this.#nextAddress;
    this.logs.push(new ProgramLog());
    return this.#ask("restart", address);
  }

  get #nextAddress() {
    const { starts } = this.#world.files;
    return inSite(starts[this.logs.length % starts.length]);
  }

  /** From the next tick on, the world runs with these constants in place of its own. */
  alter(constants) {
    this.constants = constants;
    return this.#ask("alter", constants);
  }

  /** Runs a tick for each move. Promises the worker's reply, with a picture if given a `view`. */
  async advance(moves, view) {
    const { records } = this;
    for (const move of moves) this.log.add(move, this.constants);
    const dials = Float32Array.from(moves.flatMap((move) => move.dials));
    const reply = await this.#ask("advance", { dials, view });
    records.dials.append(dials);
    records.gauges.append(reply.gauges);
    return reply;
  }
}

const inSite = (path) => new URL(path, SITE).href;
