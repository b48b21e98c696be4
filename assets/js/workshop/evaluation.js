// Evaluates syntax trees, as physim/equations/evaluation.py does.

/** For fields that are the same in every cell. */
export const OF_NUMBERS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "^": Math.pow,
  negative: (a) => -a,
  "<": (a, b) => Number(a < b),
  "<=": (a, b) => Number(a <= b),
  ">": (a, b) => Number(a > b),
  ">=": (a, b) => Number(a >= b),
  "==": (a, b) => Number(a === b),
  "!=": (a, b) => Number(a !== b),
  ...Object.fromEntries(
    ["exp", "log", "sqrt", "abs", "sin", "cos", "tanh", "min", "max"].map((f) => [f, Math[f]]),
  ),
  where: (test, a, b) => (test !== 0 ? a : b),
  laplacian: () => 0,
  d_dx: () => 0,
  d_dy: () => 0,
  region_mean: (a) => a,
  lattice_mean: (a) => a,
};

export const LARGEST = 3.4028234663852886e38;
export const entryOf = (value, at) => (typeof value === "number" ? value : value[at]);

/** Applies a function to numbers, or to arrays entry by entry. */
export function onArrays(name, operands) {
  const apply = OF_NUMBERS[name];
  const array = operands.find((operand) => typeof operand !== "number");
  if (!array) return apply(...operands);
  return array.map((_, at) => apply(...operands.map((operand) => entryOf(operand, at))));
}

export class Evaluator {
  #system;
  #apply;
  #draw;

  /** `apply(name, operands)` gives null for no finite number. `draw(owner, node)` gives a random one. */
  constructor(system, values, apply, draw) {
    this.values = new Map([...system.numbers, ...values]);
    [this.#system, this.#apply, this.#draw] = [system, apply, draw];
  }

  of(expression) {
    for (const name of this.#system.needs(expression)) {
      const definition = this.#system.definitions.get(name);
      if (!this.values.has(name)) this.values.set(name, this.#value(definition, definition.tree));
    }
    return this.#value(expression, expression.tree);
  }

  #value(owner, node) {
    const value = (part) => this.#value(owner, part);
    const apply = (place, name, operands) =>
      this.#apply(name, operands) ?? owner.refuse(place, "this does not give a finite number");
    if (node.name) return this.values.get(node.name) ?? this.#draw(owner, node);
    if (node.call) return apply(node, node.call, node.parts.map(value));
    if (!node.signs) return node.value;
    return node.parts.reduce(
      (total, part, at) => (at ? apply(part, node.signs[at], [total, value(part)]) : value(part)),
      0,
    );
  }
}
