// Arithmetic on the time, in pairs of float32s, as in physim/equations/timing.py.

const COMPARISONS = ["<", "<=", ">", ">=", "==", "!="];
const TURN = 2 * Math.PI;

export const isPair = (value) => value.high !== undefined;

/** `plain(name, operands)` records a function of single numbers. */
export function pairs(graph, plain) {
  const [add, subtract, multiply] = ["+", "-", "*"].map((sign) => (a, b) => plain(sign, [a, b]));
  const minus = (value) => subtract(0, value);
  const rounded = (value) => (isPair(value) ? add(value.high, value.low) : value);
  const negative = ({ high, low }) => ({ high: minus(high), low: minus(low) });
  const floor = (value) => graph.step("floor", [value]);

  function pair(value) {
    if (typeof value !== "number")
      return isPair(value) ? value : { high: value, low: graph.value(0) };
    return { high: graph.value(Math.fround(value)), low: graph.value(value - Math.fround(value)) };
  }

  function sum(a, b) {
    const high = add(a.high, b.high);
    const share = subtract(high, a.high);
    const lost = add(subtract(a.high, subtract(high, share)), subtract(b.high, share));
    return { high, low: add(lost, add(a.low, b.low)) };
  }

  function product(a, b) {
    const high = multiply(a.high, b.high);
    const lost = graph.step("fused", [a.high, b.high, minus(high)]);
    return { high, low: add(lost, add(multiply(a.high, b.low), multiply(a.low, b.high))) };
  }

  function quotient(a, b) {
    const high = plain("/", [a.high, b]);
    const low = plain("/", [add(graph.step("fused", [minus(high), b, a.high]), a.low), b]);
    return { high, low: plain("where", [plain("<", [plain("abs", [high]), Infinity]), low, 0]) };
  }

  function apply(name, operands) {
    const [first, last, divisor] = [pair(operands[0]), pair(operands.at(-1)), operands[1]];
    if (name === "+") return sum(first, last);
    if (name === "-") return sum(first, negative(last));
    if (name === "negative") return negative(first);
    if (name === "*") return product(first, last);
    if (name === "/" && typeof divisor === "number") {
      return divisor ? product(first, pair(1 / divisor)) : null;
    }
    if (name === "/" && !isPair(divisor)) return quotient(first, divisor);
    if (name === "floor") {
      const high = floor(first.high);
      return { high, low: floor(add(subtract(first.high, high), first.low)) };
    }
    if (name === "sin" || name === "cos") {
      const turns = pair(floor(plain("/", [first.high, TURN])));
      return plain(name, [rounded(sum(first, product(turns, pair(-TURN))))]);
    }
    if (COMPARISONS.includes(name)) return plain(name, [rounded(sum(first, negative(last))), 0]);
    return plain(name, operands.map(rounded));
  }

  const timeAfter = (substeps, dt, more) => sum(product(substeps, pair(dt)), pair(more));
  return { apply, rounded, timeAfter };
}
