// From a system's rates to the sweeps of a tick, as physim/engine/rules/tracing.py makes them.
// The code that this prints is made of fixed templates and numbers. No name or text reaches it.

import { Graph, neededBy } from "./graph.js";
import { READS, remainder, step } from "./stepping.js";

/** The lowered `sweeps` of one substep, the rule of each, and the names of all that they read. */
export function planOf(system, language) {
  const graph = new Graph();
  const fields = [...system.rates.keys()];
  const counts = fields.map((name) => system.preset.fields[name].substeps);
  const stages = [];
  for (let number = 0; number < Math.max(...counts); number++) {
    const moving = fields.filter((_, at) => counts[at] > number);
    const isNew = !number || counts.includes(number);
    stages.push(isNew ? staged(graph, step(system, graph, moving, language)) : stages.at(-1));
  }
  const distinct = [...new Set(stages.flat())];
  const carried = fields.filter((name) => system.preset.fields[name].compensated).map(remainder);
  const planes = [
    ...new Set([...fields, ...carried, ...distinct.flatMap((own) => [...own.keys()])]),
  ];
  const results = (updates) =>
    planes.map((name) => updates.get(name) ?? graph.step("field", [], [name, 0, 0]));
  const lowered = new Map(
    distinct.map((own) => [own, graph.lower(results(own), language.composites)]),
  );
  const sweeps = stages.flat().map((own) => lowered.get(own));
  const rules = stages.flatMap((own, number) => own.map(() => number));
  const operations = neededBy(distinct.flatMap(results));
  const read = system.reads(...system.rates.values(), ...system.noises.values());
  const named = (op) =>
    [...system.roles].flatMap(([name, role]) => (READS[role] === op && read.has(name) ? name : []));
  const means = operations.flatMap(({ op, detail }) => (op === "mean" ? detail : []));
  const moments = operations.some(({ op }) => op === "moment") ? language.moments : [];
  const [drives, maps, clocks] = ["drive", "map", "clock"].map(named);
  const [inputs, scalars] = [drives.concat(maps, means), clocks.concat(named("constant"), moments)];
  const names = { fields, planes, drives, maps, means, clocks, moments, inputs, scalars };
  return { sweeps, rules, operations, ...names };
}

/** The updates of each sweep, by plane, as in physim/engine/rules/staging.py. */
function staged(graph, updates) {
  const depths = new Map();
  const planeOf = ({ op, detail }) =>
    op === "mean" ? detail.split(" ")[0] : op === "field" && detail[0];
  const depthOf = (values) => {
    const read = neededBy(values)
      .map(planeOf)
      .filter((name) => graph.scratch.has(name));
    for (const name of read)
      if (!depths.has(name)) depths.set(name, depthOf([graph.scratch.get(name)]));
    return 1 + Math.max(-1, ...read.map((name) => depths.get(name)));
  };
  const earlier = Array.from({ length: depthOf([...updates.values()]) }, () => new Map());
  for (const [name, depth] of depths) earlier[depth].set(name, graph.scratch.get(name));
  return [...earlier, updates];
}

/** A module for live/simulation.js, like those of physim/engine/backends/javascript.py. */
export function moduleSource(plan, substeps, grid, { prelude, primitives }) {
  const distinct = [...new Set(plan.sweeps)];
  const functions = distinct.map((results, number) => {
    const steps = neededBy(results);
    const lines = (isUniform) =>
      steps
        .filter((step) => step.isUniform === isUniform)
        .map((step) => `const v${step.id} = ${print(step, plan, grid, primitives)};`)
        .join("\n");
    const stores = results.map(({ id }, plane) => `next[cell + ${grid.offset(plane)}] = v${id};`);
    return `function sweep${number}(old, next, inputs, scalars, keyA, keyB) {
      ${lines(true)}
      for (let row = 0; row < ${grid.side}; row++) {
        for (let column = 0; column < ${grid.side}; column++) {
          const cell = row * ${grid.stride} + column;
          ${lines(false)}
          ${stores.join("\n")}
        }
      }
    }`;
  });
  const order = plan.sweeps.map((sweep) => `sweep${distinct.indexOf(sweep)}`);
  const tick = Array(substeps).fill(order);
  return [prelude, ...functions, `export const sweeps = [${tick}];`].join("\n");
}

function print({ op, operands, detail }, plan, grid, primitives) {
  if (operands.length) return primitives[op].replace(/\{(\d)\}/g, (_, at) => `v${operands[at].id}`);
  if (op === "number") return String(Math.fround(detail));
  if (["constant", "clock", "moment"].includes(op))
    return `scalars[${plan.scalars.indexOf(detail)}]`;
  if (op === "bell" || op === "chance") {
    return `${op}(${detail * grid.side ** 2} + row * ${grid.side} + column, keyA, keyB)`;
  }
  const [name, down, right] = Array.isArray(detail) ? detail : [detail];
  const [planes, names] = op === "field" ? ["old", plan.planes] : ["inputs", plan.inputs];
  return `${planes}[cell + ${grid.offset(names.indexOf(name), down, right)}]`;
}
