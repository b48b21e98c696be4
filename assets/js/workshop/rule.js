// From a system's rates to the sweeps of a tick, as physim/equations/family.py makes them.
// The code that this prints is made of fixed templates and numbers. No name or text reaches it.

import { Evaluator } from "./evaluation.js";
import { Graph, neededBy, symbolic } from "./graph.js";

const READS = {
  field: "field",
  input: "drive",
  parameter: "constant",
  mechanism: "constant",
  clock: "clock",
  map: "map",
  "region constant": "map",
  coordinate: "map",
};

/** The lowered `sweeps` of one substep, and the names of all that they read. */
export function planOf(system, { composites }) {
  const graph = new Graph();
  const fields = [...system.rates.keys()];
  const counts = fields.map((name) => system.preset.fields[name].substeps);
  const sweeps = [];
  for (let number = 0; number < Math.max(...counts); number++) {
    const moving = fields.filter((_, at) => counts[at] > number);
    const isNew = !number || counts.includes(number);
    sweeps.push(isNew ? graph.lower(trace(system, graph, moving), composites) : sweeps.at(-1));
  }
  const read = system.reads(...system.rates.values(), ...system.noises.values());
  const named = (op) =>
    [...system.roles].flatMap(([name, role]) => (READS[role] === op && read.has(name) ? name : []));
  const means = neededBy(sweeps.flat()).flatMap((step) => (step.op === "mean" ? step.detail : []));
  const [drives, maps, clocks] = ["drive", "map", "clock"].map(named);
  const [inputs, scalars] = [drives.concat(maps, means), clocks.concat(named("constant"))];
  return { sweeps, fields, drives, maps, means, clocks, inputs, scalars };
}

/** The next value of every field, where these are the `moving` ones. */
function trace(system, graph, moving) {
  const given = new Map();
  for (const [name, role] of system.roles) {
    const op = READS[role];
    if (op)
      given.set(name, graph.step(op, [], op === "field" || op === "map" ? [name, 0, 0] : name));
  }
  const draws = new Map();
  const expressions = moving.flatMap((name) => [system.rates.get(name), system.noises.get(name)]);
  for (const [, node] of system.reached(...expressions)) {
    if (system.roles.get(node.name) !== "random number") continue;
    draws.set(node, graph.step(node.name === "normal" ? "bell" : "chance", [], draws.size));
  }
  const symbols = symbolic(graph, system.stepping);
  const evaluator = new Evaluator(system, given, symbols, (_, node) => draws.get(node));
  const times = (a, b) => (typeof b === "number" ? a * b : symbols("*", [a, b]));
  let drawn = draws.size;
  return [...system.rates].map(([name, rate]) => {
    if (!moving.includes(name)) return given.get(name);
    const { substeps, limits } = system.preset.fields[name];
    const dt = system.stepping.dt / substeps;
    let value = symbols("+", [given.get(name), times(dt, evaluator.of(rate))]);
    if (system.isNoisy(name)) {
      const size = times(Math.sqrt(dt), evaluator.of(system.noises.get(name)));
      value = symbols("+", [value, symbols("*", [size, graph.step("bell", [], drawn++)])]);
    }
    return limits ? symbols("min", [symbols("max", [value, limits[0]]), limits[1]]) : value;
  });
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
  if (op === "constant" || op === "clock") return `scalars[${plan.scalars.indexOf(detail)}]`;
  if (op === "bell" || op === "chance") {
    return `${op}(${detail * grid.side ** 2} + row * ${grid.side} + column, keyA, keyB)`;
  }
  const [name, down, right] = Array.isArray(detail) ? detail : [detail];
  const [planes, names] = op === "field" ? ["old", plan.fields] : ["inputs", plan.inputs];
  return `${planes}[cell + ${grid.offset(names.indexOf(name), down, right)}]`;
}
