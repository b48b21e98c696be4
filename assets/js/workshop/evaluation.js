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
    ["exp", "log", "sqrt", "abs", "sin", "cos", "tanh", "atan", "floor", "min", "max"].map((f) => [
      f,
      Math[f],
    ]),
  ),
  where: (test, a, b) => (test !== 0 ? a : b),
  laplacian: () => 0,
  d_dx: () => 0,
  d_dy: () => 0,
  "outflow x": () => 0,
  "outflow y": () => 0,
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
    const value = this.#value(expression, expression.tree);
    if (!isVector(value)) return value;
    return expression.refuse(expression.tree, "this is a vector. Take its div, or a dot product");
  }

  #value(owner, tree) {
    const read = (node) => this.values.get(node.name) ?? this.#draw(owner, node);
    return evaluated(tree, read, (node, name, operands) => this.#call(owner, node, name, operands));
  }

  #call(owner, node, name, operands) {
    const apply = (other, ...given) => this.#call(owner, node, other, given);
    const { derived, vectorRules } = this.#system;
    if (derived.has(name)) {
      const read = (leaf) => operands["ab".indexOf(leaf.name)];
      return evaluated(derived.get(name), read, (_, other, given) => apply(other, ...given));
    }
    if (["grad", "div", "vector", "dot"].includes(name) || operands.some(isVector)) {
      return ofVectors(name, operands, apply) ?? owner.refuse(node, vectorRules);
    }
    return this.#apply(name, operands) ?? owner.refuse(node, "this does not give a finite number");
  }
}

const isVector = (value) => value.x !== undefined;

function evaluated(node, read, apply) {
  const value = (part) => evaluated(part, read, apply);
  if (node.name) return read(node);
  if (node.call) return apply(node, node.call, node.parts.map(value));
  if (!node.signs) return node.value;
  return node.parts.reduce(
    (total, part, at) => (at ? apply(part, node.signs[at], [total, value(part)]) : value(part)),
    0,
  );
}

/** Nothing if the function does not take such operands. */
function ofVectors(name, operands, apply) {
  const [a, b] = operands;
  const form = `${name} ${operands.map((each) => (isVector(each) ? "v" : "n")).join("")}`;
  const along = (axis) => apply(name, ...operands.map((each) => each[axis] ?? each));
  if (form === "grad n") return { x: apply("d_dx", a), y: apply("d_dy", a) };
  if (form === "vector nn") return { x: a, y: b };
  if (form === "div v") return apply("+", apply("outflow x", a.x), apply("outflow y", a.y));
  if (form === "dot vv") return apply("+", apply("*", a.x, b.x), apply("*", a.y, b.y));
  const isByParts = ["negative v", "+ vv", "- vv", "* vn", "* nv", "/ vn"].includes(form);
  return isByParts ? { x: along("x"), y: along("y") } : undefined;
}
