// Reward formulas, parsed as arithmetic. Tests hold it to physim/life/formula.py.

const NAMES = ["changes", "area", "population", "generations", "flips"];
const MAX_LENGTH = 400;
const MAX_DEPTH = 100;
const MAX_POWER = 16;
const ALLOWED = `Use numbers, + - * / // % **, brackets and ${NAMES.join(", ")}.`;
const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[A-Za-z_]\w*|\*\*|\/\/|\S/g;

// As in Python, a remainder takes the sign of the divisor.
const remainder = (a, b) => (a % b !== 0 && a % b < 0 !== b < 0 ? (a % b) + b : a % b);
const OPERATORS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "//": (a, b) => Math.round((a - remainder(a, b)) / b),
  "%": remainder,
  "**": (a, b) => a ** b,
};

/** A function from an episode's figures to its reward. Throws an Error that names any fault. */
export function rewardFunction(text) {
  const tree = parse(tokensOf(text));
  check(tree, 0);
  return (values) => (values.area && evaluate(tree, values)) || 0;
}

function tokensOf(text) {
  if (text.length > MAX_LENGTH)
    throw new Error(`It is over the limit of ${MAX_LENGTH} characters.`);
  const stray = text.match(/[^\w \t\r\n.+\-*/%()]/u)?.[0];
  if (stray) {
    throw new Error(
      `'${stray}' is not arithmetic. ${stray === "^" ? "Write a power as **." : ALLOWED}`,
    );
  }
  const tokens = text.match(TOKEN) ?? [];
  const unknown = tokens.find((token) => /^[A-Za-z_]/.test(token) && !NAMES.includes(token));
  if (unknown) throw new Error(`It has the unknown name '${unknown}'. ${ALLOWED}`);
  return tokens;
}

/** A tree of numbers, names and {operator, left, right}. A sign is a product with 1 or -1. */
function parse(tokens) {
  const take = (...wanted) => wanted.includes(tokens[0]) && tokens.shift();
  const incomplete = () => new Error(`It is not complete arithmetic. ${ALLOWED}`);
  const chain = (operand, operators) => {
    let left = operand();
    while (operators.includes(tokens[0]))
      left = { operator: tokens.shift(), left, right: operand() };
    return left;
  };
  const sum = () => chain(() => chain(signed, ["*", "/", "//", "%"]), ["+", "-"]);
  const signed = () => {
    const sign = take("+", "-");
    if (sign) return { operator: "*", left: Number(`${sign}1`), right: signed() };
    const left = atom();
    return take("**") ? { operator: "**", left, right: signed() } : left;
  };
  const atom = () => {
    const token = tokens.shift() ?? "";
    if (NAMES.includes(token)) return token;
    if (/^\.?\d/.test(token) && !/^0+[1-9]\d*$/.test(token)) return Number(token);
    const inside = token === "(" && sum();
    if (inside === false || !take(")")) throw incomplete();
    return inside;
  };
  const tree = sum();
  if (tokens.length) throw incomplete();
  return tree;
}

/** Returns the highest power that the node raises anything to. */
function check(node, depth) {
  if (depth > MAX_DEPTH) throw new Error(`It is nested more than ${MAX_DEPTH} deep.`);
  const { operator, left, right } = node;
  let power = operator ? Math.max(check(left, depth + 1), check(right, depth + 1)) : 1;
  if (operator === "**") power *= exponent(left, right);
  if (["/", "//", "%"].includes(operator) && constant(right) === 0) {
    throw new Error("It always divides by zero.");
  }
  if (power > MAX_POWER) {
    throw new Error(`It has a power that is too large: exponents go up to ${MAX_POWER}.`);
  }
  if (Number.isNaN(constant(node))) throw new Error("A part of it is too large or has no value.");
  return power;
}

function exponent(base, raisedTo) {
  if (!hasName(raisedTo)) return Math.abs(constant(raisedTo));
  if (constant(base) > 0 && constant(base) <= 1) return 1;
  throw new Error("That power could be huge: a name in an exponent needs a base from 0 to 1.");
}

const hasName = (node) =>
  node.operator ? hasName(node.left) || hasName(node.right) : typeof node === "string";

const constant = (node) => (hasName(node) ? undefined : evaluate(node, {}));

/** The node's value, or NaN if it or any part of it has no finite one. */
function evaluate(node, values) {
  if (typeof node === "string") return values[node];
  const operands = node.operator
    ? [node.left, node.right].map((part) => evaluate(part, values))
    : [];
  const value = node.operator ? OPERATORS[node.operator](...operands) : node;
  return [value, ...operands].every(Number.isFinite) ? value : Number.NaN;
}
