// Runs one world off the page's thread. Requests come from worker-client.js, and are answered in order.

import { loadPacked } from "./packed.js";
import { paint } from "./paint.js";
import { Simulation } from "./simulation.js";

let rule;
let laws;
let simulation;
const starts = new Map();

const requests = {
  async load(addresses) {
    [rule, laws] = await Promise.all([import(addresses.rule), loadPacked(addresses.laws)]);
  },

  async restart(address) {
    if (!starts.has(address)) starts.set(address, await loadPacked(address));
    simulation = new Simulation(rule, laws, starts.get(address));
  },

  /** With no `view`, nothing of the lattice leaves the worker. */
  advance({ dials, view }) {
    const began = performance.now();
    const gauges = simulation.advance(dials);
    const milliseconds = performance.now() - began;
    if (view === null) return { gauges, milliseconds };
    const pixels = paint(laws.views[view], simulation.fields, laws);
    return { gauges, milliseconds, pixels, apparatus: simulation.apparatus };
  },
};

let queue = Promise.resolve();
addEventListener("message", ({ data: { name, argument } }) => {
  queue = queue
    .then(async () => postMessage({ reply: await requests[name](argument) }))
    .catch((error) => postMessage({ problem: error.message }));
});
