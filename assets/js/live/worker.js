// Runs one world off the page's thread. Requests come from worker-client.js, and are answered in order.

import { loadPacked, loadRule } from "./packed.js";
import { meanOf, paint } from "./paint.js";
import { Simulation } from "./simulation.js";
import { answerRequests } from "./worker-client.js";

let rule;
let laws;
let relaid;
let simulation;
let constants = {};
const starts = new Map();

const requests = {
  /** `relaid` has the laws to use under `changes` that reach the maps or the clocks. */
  async load(files) {
    [rule, laws] = await Promise.all([loadRule(files.rule), loadPacked(files.laws)]);
    relaid = files.relaid && { ...files.relaid, laws: await loadPacked(files.relaid.laws) };
  },

  async fetchStart(address) {
    if (!starts.has(address)) starts.set(address, await loadPacked(address));
  },

  async restart(address) {
    await requests.fetchStart(address);
    simulation = new Simulation(rule, laws, starts.get(address));
    requests.alter(constants);
  },

  alter(changed) {
    constants = changed;
    const isRelaid = Object.keys(relaid?.changes ?? {}).some((n) => Object.hasOwn(changed, n));
    simulation.alter(isRelaid ? relaid.laws : laws, changed);
  },

  /** With no `view`, nothing of the lattice leaves the worker. */
  advance({ dials, view }) {
    const began = performance.now();
    const gauges = simulation.advance(dials);
    const milliseconds = performance.now() - began;
    if (!gauges.every(Number.isFinite)) throw new Error("its fields grew without bound");
    if (view === null) return { gauges, milliseconds };
    const pixels = paint(laws.views[view], simulation.fields, laws);
    const means = laws.views.map((each) => meanOf(each, simulation.fields, laws));
    return { gauges, milliseconds, pixels, means, apparatus: simulation.apparatus };
  },
};

answerRequests(requests);
