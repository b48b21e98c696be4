// The arithmetic of one sweep. It is folded and fused as in physim/engine/symbols.py and
// rules/lowering.py, since every rounding must be the same for Python to repeat a run.

import { LARGEST, OF_NUMBERS } from "./evaluation.js";

const MAX_WHOLE_EXPONENT = 64;
const SCALARS = ["number", "constant", "clock"];
const isNumber = (value) => typeof value === "number";

/** A step has an `op`, `operands` that came before it, and a `detail` if it reads something. */
export class Graph {
  #steps = new Map();

  /** Equal steps are one object. */
  step(op, given = [], detail = null) {
    const operands = given.map((operand) => this.value(operand));
    const key = `${op} ${operands.map(({ id }) => id)} ${detail}`;
    if (!this.#steps.has(key)) {
      const isUniform = operands.length ? operands.every((o) => o.isUniform) : SCALARS.includes(op);
      this.#steps.set(key, { id: this.#steps.size, op, operands, detail, isUniform });
    }
    return this.#steps.get(key);
  }

  value(operand) {
    return isNumber(operand) ? this.step("number", [], operand) : operand;
  }

  /** The same expression of fields and maps, in a neighbouring cell. */
  at(value, down, right) {
    return rewritten([value], ({ op, detail }, operands) =>
      this.step(op, operands, op === "field" || op === "map" ? [detail[0], down, right] : detail),
    )[0];
  }

  /** Expands `composites`, and fuses each sum with a product that only it uses. */
  lower(results, composites) {
    const uses = new Map();
    for (const used of neededBy(results).flatMap((step) => step.operands)) {
      uses.set(used, (uses.get(used) ?? 0) + 1);
    }
    const isFusable = (step) => step.op === "multiply" && uses.get(step) === 1 && !step.isUniform;
    return rewritten(results, (step, operands) => {
      const { op, detail } = step;
      if (Object.hasOwn(composites, op)) return this.#expand(composites[op], operands);
      if ((op !== "add" && op !== "subtract") || !step.operands.some(isFusable)) {
        return this.step(op, operands, detail);
      }
      const signed = (value) => (op === "add" ? value : this.step("negate", [value]));
      const [left, right] = operands;
      return isFusable(step.operands[1])
        ? this.step("fused", [signed(right.operands[0]), right.operands[1], left])
        : this.step("fused", [...left.operands, signed(right)]);
    });
  }

  #expand(steps, given) {
    const made = [];
    for (const [op, used, detail] of steps) {
      const operands = used.map((at) => made[at]);
      const number = op === "number" ? Number(detail) : null;
      made.push(op === "argument" ? given[detail] : this.step(op, operands, number));
    }
    return made.at(-1);
  }
}

/** Every step that the results need, after its operands. */
export function neededBy(results) {
  const needed = new Set(results);
  for (const step of needed) for (const operand of step.operands) needed.add(operand);
  return [...needed].sort((a, b) => a.id - b.id);
}

function rewritten(results, rewrite) {
  const made = new Map();
  for (const step of neededBy(results)) {
    const operands = step.operands.map((operand) => made.get(operand));
    made.set(step, rewrite(step, operands));
  }
  return results.map((result) => made.get(result));
}

/** An Evaluator's `apply`, which records steps. Functions of plain numbers are worked out at once. */
export function symbolic(graph, { dx, stencil }) {
  const is = (value, target) => graph.value(value) === graph.value(target);
  const op =
    (name) =>
    (...operands) =>
      graph.step(name, operands);
  const stepFirst = (apply) => (a, b) => (isNumber(a) ? apply(b, a) : apply(a, b));
  const add = stepFirst((a, b) => (is(b, 0) ? a : graph.step("add", [a, b])));
  const subtract = (a, b) => (!isNumber(a) && is(b, 0) ? a : graph.step("subtract", [a, b]));
  const multiply = stepFirst((a, b) =>
    is(a, 0) || is(b, 0) ? graph.value(0) : graph.step("multiply", [a, b]),
  );
  const divide = (a, b) => (isNumber(b) ? multiply(a, 1 / b) : graph.step("divide", [a, b]));
  const equal = stepFirst(op("equal"));
  const per = (length, value) => (length === 1 ? value : divide(value, length));
  const pair = (value, down, right) =>
    add(graph.at(value, -down, -right), graph.at(value, down, right));
  const slope = (value, down, right) =>
    per(dx, divide(subtract(graph.at(value, down, right), graph.at(value, -down, -right)), 2));

  function power(base, exponent) {
    const { op, detail: n } = graph.value(exponent);
    if (is(exponent, 0.5)) return graph.step("sqrt", [base]);
    if (op !== "number" || n % 1 !== 0 || Math.abs(n) > MAX_WHOLE_EXPONENT) {
      return graph.step("power", [base, exponent]);
    }
    if (n < 0) return divide(1, power(base, -n));
    if (n < 2) return graph.value(n ? base : 1);
    const root = power(base, Math.floor(n / 2));
    return n % 2 ? multiply(multiply(root, root), graph.value(base)) : multiply(root, root);
  }

  function laplacian(value) {
    const sides = add(pair(value, 1, 0), pair(value, 0, 1));
    if (stencil === 5) return subtract(sides, multiply(4, value));
    const corners = add(pair(value, 1, 1), pair(value, 1, -1));
    return divide(subtract(add(multiply(4, sides), corners), multiply(20, value)), 6);
  }

  const functions = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": (a, b) => (b === 0 ? null : divide(a, b)),
    "^": power,
    negative: (a) => subtract(0, a),
    "<": op("less"),
    "<=": op("less_equal"),
    ">": (a, b) => graph.step("less", [b, a]),
    ">=": (a, b) => graph.step("less_equal", [b, a]),
    "==": equal,
    "!=": (a, b) => subtract(1, equal(a, b)),
    abs: op("absolute"),
    min: op("minimum"),
    max: op("maximum"),
    laplacian: (value) => per(dx * dx, laplacian(value)),
    d_dx: (value) => slope(value, 0, 1),
    d_dy: (value) => slope(value, 1, 0),
    region_mean: ({ detail }) => graph.step("mean", [], `${detail[0]} region`),
    lattice_mean: ({ detail }) => graph.step("mean", [], `${detail[0]} lattice`),
  };
  return (name, operands) => {
    if (!operands.every(isNumber)) return (functions[name] ?? op(name))(...operands);
    const number = OF_NUMBERS[name](...operands);
    return Math.abs(number) <= LARGEST ? number : null;
  };
}
