// The language's functions on steps of a graph, folded as in physim/engine/symbols.py.

import { derivatives } from "./derivatives.js";
import { LARGEST, OF_NUMBERS } from "./evaluation.js";

const MAX_WHOLE_EXPONENT = 64;
const isNumber = (value) => typeof value === "number";

/** An Evaluator's `apply`, which records steps. Functions of plain numbers are worked out at once. */
export function symbolic(graph, stepping) {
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
    ...derivatives(graph, stepping, { add, subtract, multiply, divide }),
    region_mean: ({ detail }) => graph.step("mean", [], `${detail[0]} region`),
    lattice_mean: ({ detail }) => graph.step("mean", [], `${detail[0]} lattice`),
  };
  return (name, operands) => {
    if (!operands.every(isNumber) || name.startsWith("outflow"))
      return (functions[name] ?? op(name))(...operands);
    const number = OF_NUMBERS[name](...operands);
    return Math.abs(number) <= LARGEST ? number : null;
  };
}
