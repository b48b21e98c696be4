// Stops a field that flips back and forth, like the first check of physim/equations/guard.py.

import { Simulation } from "../live/simulation.js";
import { Mistake } from "./mistake.js";

const TRIAL_STEPS = 32;
const JUMPS = ["less", "less_equal", "equal", "floor"];

/** Python holds thresholds still in its trial. Without that, chatter would look like a flip. */
export function isGuarded({ preset, stepping }, { operations }) {
  const isMap = preset.statesMethod ? stepping.method === "map" : preset.instance?.dials.length;
  const jumps = ({ op, isOfFields }) => isOfFields && JUMPS.includes(op);
  return !isMap && !operations.some(jumps);
}

/** Repeats the first rule on a copy, with the same noise each time. */
export function checkFlips({ plan, rule, grid, preset }, { laws, fields, tick }, start, dials) {
  const sweeps = rule.sweeps.slice(0, plan.rules.lastIndexOf(0) + 1);
  const trial = new Simulation({ ...rule, sweeps }, { ...laws, gauges: [] }, { ...start, fields });
  trial.isTrial = true;
  const planes = () => plan.fields.map((_, plane) => grid.plane(trial.fields, plane));
  const change = () => {
    const before = planes();
    trial.tick = tick;
    trial.advance(dials);
    return planes().map((plane, at) => plane.map((value, cell) => value - before[at][cell]));
  };
  const [levels, first] = [planes(), change()];
  let flipping = [...plan.fields.keys()].filter(
    (at) => dot(first[at], first[at]) > 1e-10 * dot(levels[at], levels[at]),
  );
  let last = first;
  for (let step = 0; step < TRIAL_STEPS && flipping.length; step++) {
    const next = change();
    flipping = flipping.filter(
      (at) =>
        dot(next[at], last[at]) < 0 && dot(next[at], next[at]) > dot(first[at], first[at]) / 4,
    );
    last = next;
  }
  for (const name of flipping.map((at) => plan.fields[at])) {
    const when = tick > 0 ? `tick ${tick}` : `tick ${tick + preset.settle} of settling`;
    throw new Mistake(
      `fields.${name}.rate`,
      `at ${when}, the step is too long to be stable, so ${name} overshoots again and again. ` +
        "Halve equations.dt and double equations.substeps until it stops. " +
        'If these steps are the model itself, set equations.method = "map"',
    );
  }
}

const dot = (a, b) => a.reduce((total, value, cell) => total + value * b[cell], 0);
