// The arithmetic of one sweep. It is folded and fused as in physim/engine/symbols.py and
// rules/lowering.py, since every rounding must be the same for Python to repeat a run.

const SCALARS = ["number", "constant", "clock", "moment"];
const isNumber = (value) => typeof value === "number";

/** A step has an `op`, `operands` that came before it, and a `detail` if it reads something. */
export class Graph {
  #steps = new Map();
  /** What each plane of scratch holds, by its name. */
  scratch = new Map();

  /** Equal steps are one object. */
  step(op, given = [], detail = null) {
    const operands = given.map((operand) => this.value(operand));
    const key = `${op} ${operands.map(({ id }) => id)} ${detail}`;
    if (!this.#steps.has(key)) {
      const isUniform = operands.length ? operands.every((o) => o.isUniform) : SCALARS.includes(op);
      const isOfFields = op === "field" || op === "mean" || operands.some((o) => o.isOfFields);
      this.#steps.set(key, { id: this.#steps.size, op, operands, detail, isUniform, isOfFields });
    }
    return this.#steps.get(key);
  }

  value(operand) {
    return isNumber(operand) ? this.step("number", [], operand) : operand;
  }

  /** The same value, from a sweep of its own. */
  stored(given) {
    const value = this.value(given);
    if (value.op === "field" && !value.detail[1] && !value.detail[2]) return value;
    this.scratch.set(`#${value.id}`, value);
    return this.step("field", [], [`#${value.id}`, 0, 0]);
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
