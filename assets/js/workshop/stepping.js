// One step of the fields, as in physim/equations/stepping.py.

import { Evaluator } from "./evaluation.js";
import { symbolic } from "./symbolic.js";
import { isPair, pairs } from "./timing.js";

export const READS = {
  field: "field",
  input: "drive",
  parameter: "constant",
  mechanism: "constant",
  clock: "clock",
  map: "map",
  "region constant": "map",
  coordinate: "map",
};

export const remainder = (field) => `${field} remainder`;

/** The next value of each plane that changes, by name, where these fields are `moving`. */
export function step(system, graph, moving, { moments, stableDecay }) {
  const { stepping, preset } = system;
  const plain = symbolic(graph, stepping);
  const timing = pairs(graph, plain);
  const symbols = (name, operands) =>
    (operands.some(isPair) ? timing.apply : plain)(name, operands);
  const [high, low, ruleNumber, isTrial] = moments.map((name) => graph.step("moment", [], name));
  const [add, subtract] = ["+", "-"].map((sign) => (a, b) => plain(sign, [a, b]));
  const times = (a, b) => plain("*", [a, b]) ?? a * b;
  const start = readsOf(system, graph);
  const draws = drawsOf(system, graph, moving);

  function evaluatorAt(given, later) {
    const time = system
      .named("time")
      .map((name) => [name, timing.timeAfter({ high, low }, stepping.dt, later)]);
    const draw = (_, node) =>
      stepping.method === "rk4" ? graph.stored(draws.get(node)) : draws.get(node);
    const evaluator = new Evaluator(system, [...given, ...time], symbols, draw);
    return (expression) => timing.rounded(evaluator.of(expression));
  }

  function noise(name, evaluate) {
    if (!system.isNoisy(name)) return 0;
    const root = Math.sqrt(stepping.dt / preset.fields[name].substeps);
    return times(times(root, evaluate(system.noises.get(name))), draws.get(name));
  }

  function limited(name, value) {
    const { limits } = preset.fields[name];
    return limits ? plain("min", [plain("max", [value, limits[0]]), limits[1]]) : value;
  }

  function moved(name, change, jolt) {
    const old = start.get(name);
    if (!preset.fields[name].compensated)
      return [[name, limited(name, add(add(old, change), jolt))]];
    const whole = add(add(graph.step("field", [], [remainder(name), 0, 0]), change), jolt);
    const free = add(old, whole);
    const next = limited(name, free);
    const lost = plain("where", [
      plain("==", [next, free]),
      subtract(whole, subtract(free, old)),
      0,
    ]);
    return [
      [name, next],
      [remainder(name), lost],
    ];
  }

  function euler() {
    const most = Math.max(...Object.values(preset.fields).map(({ substeps }) => substeps));
    const evaluate = evaluatorAt(start, times(ruleNumber, stepping.dt / most));
    return moving.flatMap((name) => {
      const change = times(
        stepping.dt / preset.fields[name].substeps,
        evaluate(system.rates.get(name)),
      );
      return moved(name, change, noise(name, evaluate));
    });
  }

  function rungeKutta() {
    const { dt } = stepping;
    const [given, totals, noises] = [new Map(start), new Map(), new Map()];
    const weight = subtract(1, isTrial);
    for (const [stage, later] of [0, dt / 2, dt / 2].entries()) {
      const evaluate = evaluatorAt(given, later);
      for (const name of moving) {
        const rate = evaluate(system.rates.get(name));
        if (!stage) noises.set(name, noise(name, evaluate));
        const ahead = add(start.get(name), times(stage === 2 ? dt : dt / 2, rate));
        const total = stage ? add(totals.get(name), times(times(2, weight), rate)) : rate;
        given.set(name, graph.stored(limited(name, ahead)));
        totals.set(name, graph.stored(total));
      }
    }
    const evaluate = evaluatorAt(given, dt);
    const share = plain("where", [weight, dt / 6, (dt * stableDecay.euler) / stableDecay.rk4]);
    return moving.flatMap((name) => {
      const total = add(totals.get(name), times(weight, evaluate(system.rates.get(name))));
      return moved(name, times(share, total), noises.get(name));
    });
  }

  return new Map(stepping.method === "rk4" ? rungeKutta() : euler());
}

function readsOf(system, graph) {
  const given = new Map();
  for (const [name, role] of system.roles) {
    const op = READS[role];
    if (op)
      given.set(name, graph.step(op, [], op === "field" || op === "map" ? [name, 0, 0] : name));
  }
  return given;
}

/** A draw for each mention of a random number, and then one for each noisy field. */
function drawsOf(system, graph, moving) {
  const draws = new Map();
  const expressions = moving.flatMap((name) => [system.rates.get(name), system.noises.get(name)]);
  for (const [, node] of system.reached(...expressions)) {
    if (system.roles.get(node.name) !== "random number") continue;
    draws.set(node, graph.step(node.name === "normal" ? "bell" : "chance", [], draws.size));
  }
  for (const name of moving.filter((name) => system.isNoisy(name))) {
    draws.set(name, graph.step("bell", [], draws.size));
  }
  return draws;
}
