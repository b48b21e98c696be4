// What is wrong with a preset, and where.

/** Has the `key` at fault, and for an expression the character it is `at`; or else an `offset`. */
export class Mistake extends Error {
  constructor(key, problem, place = {}) {
    super(key ? `${key}: ${problem}` : problem);
    Object.assign(this, { key }, place);
  }
}

export function quoted(value) {
  const text = typeof value === "string" ? `'${value}'` : String(JSON.stringify(value));
  return text.length > 60 ? `${text.slice(0, 57)}...` : text;
}

/** " Did you mean X?" for the known name nearest to a misspelt one, or nothing. */
export function suggestion(name, known) {
  let [best, least] = ["", 0.51];
  for (const option of known) {
    const [a, b] = [name.slice(0, 100).toLowerCase(), option.toLowerCase()];
    const share = editDistance(a, b) / Math.max(a.length, b.length);
    if (share < least) [best, least] = [option, share];
  }
  return best && ` Did you mean ${best}?`;
}

function editDistance(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (a[i] !== b[j])));
    }
    row = next;
  }
  return row[b.length];
}
