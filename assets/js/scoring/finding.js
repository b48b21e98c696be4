// When a mechanism counts as found, as physim/evaluator/scores/finding.py defines it.
// The thresholds in `rule` come from there, and a test keeps the two equal.

export const meanOf = (items, key) =>
  items.reduce((sum, item) => sum + item[key], 0) / items.length;

/** `evidence` has `{answered, skill, cost}` for each of its contracts. Null if none can tell. */
export function isFound(rule, evidence) {
  const telling = evidence.filter(({ cost }) => cost >= rule.least_cost);
  if (!telling.length) return null;
  const earned = meanOf(telling, "skill");
  return (
    telling.every(({ answered }) => answered) &&
    earned >= rule.least_skill &&
    1 - earned <= (1 - rule.least_recovered) * meanOf(telling, "cost")
  );
}
