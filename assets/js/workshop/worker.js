// Compiles one preset and runs it, off the page's thread. It answers as live/worker.js does, and a
// request that meets a mistake in the preset gets that as its reply.

import { paint } from "../live/paint.js";
import { answerRequests } from "../live/worker-client.js";
import { describe } from "./description.js";
import { Mistake } from "./mistake.js";
import { readPreset } from "./preset.js";
import { Views } from "./views.js";
import { drawWorld } from "./world.js";

let world;
let start;
let laws;
let views;
let run;

const requests = {
  async compile({ language, text, seed }) {
    world = await drawWorld(language, readPreset(language, text), seed);
    start = await world.start(0);
    laws = world.laws;
    views = new Views(world, language.colours);
    return describe(language, world, start);
  },

  load() {},

  restart() {
    views.forget();
    run = world.run(start);
    run.simulation.alter(laws, {});
  },

  async alter(changes) {
    laws = await world.lawsWith(changes);
    run.simulation.alter(laws, {});
  },

  advance({ dials, view }) {
    const began = performance.now();
    const gauges = run.advance(dials);
    const milliseconds = performance.now() - began;
    const { fields, apparatus } = run.simulation;
    const shown = views.fitted(view, fields);
    return { gauges, milliseconds, apparatus, shown, pixels: paint(shown, fields, laws) };
  },
};

const reportingMistakes = (request) => async (argument) => {
  try {
    return await request(argument);
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    return { mistake: { ...error, message: error.message } };
  }
};

answerRequests(
  Object.fromEntries(Object.entries(requests).map(([name, f]) => [name, reportingMistakes(f)])),
);
