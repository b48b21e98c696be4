// The prediction score, as physim/scoring.py defines it. A test keeps the two equal.
// A forecast is a list of ordered pieces: each `weight` lies evenly from its `low` to its `high`.

const UNBOUNDED = [-Infinity, Infinity];
const READING_LIMIT = 5;

export const clamp = (value, [low, high]) => Math.min(high, Math.max(low, value));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const ascending = (values) => Array.from(values).sort((a, b) => a - b);

/** The range to which a contract's statistic, and every forecast of it, is clamped. */
export function publicRange({ stat, window }) {
  return {
    mean: [-READING_LIMIT, READING_LIMIT],
    sd: [0, READING_LIMIT],
    count: [0, Math.floor(window / 2)],
    first_crossing: [0, window],
  }[stat];
}

export function fromSamples(samples, limits = UNBOUNDED) {
  return ascending(samples)
    .map((sample) => clamp(sample, limits))
    .map((value) => ({ low: value, high: value, weight: 1 / samples.length }));
}

/** Joins the quantiles by straight lines, and carries the outer lines on to levels 0 and 1. */
export function fromQuantiles(levels, values, limits = UNBOUNDED) {
  const inner = values.map((value) => clamp(value, limits));
  const slope = (at) =>
    levels.length > 1 ? (inner[at + 1] - inner[at]) / (levels[at + 1] - levels[at]) : 0;
  const first = inner[0] - slope(0) * levels[0];
  const last = inner.at(-1) + slope(levels.length - 2) * (1 - levels.at(-1));
  const knots = [clamp(first, limits), ...inner, clamp(last, limits)];
  const reached = [0, ...levels, 1];
  return knots.slice(1).map((high, at) => ({
    low: knots[at],
    high,
    weight: reached[at + 1] - reached[at],
  }));
}

/** An answer as it is sent: `{samples}`, `{quantiles}` or `{mean}`. No answer is a flat forecast. */
export function fromAnswer(answer, limits) {
  if (!answer) return fromQuantiles([0, 1], limits);
  if (answer.samples) return fromSamples(answer.samples, limits);
  if (!answer.quantiles) return fromSamples([answer.mean], limits);
  const levels = Object.keys(answer.quantiles).sort((a, b) => a - b);
  const values = levels.map((level) => answer.quantiles[level]);
  return fromQuantiles(levels.map(Number), values, limits);
}

/** E|X − y| − E|X − X′| / 2. */
export function crps(forecast, outcome) {
  let total = 0;
  let below = 0;
  for (const { low, high, weight } of forecast) {
    const width = high - low;
    const nearest = clamp(outcome, [low, high]);
    const within = width > 0 ? ((nearest - low) ** 2 + (high - nearest) ** 2) / (2 * width) : 0;
    const spread = ((2 * below + weight - 1) * (low + high)) / 2 + (weight * width) / 6;
    total += weight * (Math.abs(outcome - nearest) + within - spread);
    below += weight;
  }
  return total;
}

/** What the true distribution itself scores: half the mean distance between distinct draws. */
export function floor(draws) {
  const count = draws.length;
  const terms = ascending(draws).map((draw, rank) => draw * (2 * rank - count + 1));
  return sum(terms) / (count * (count - 1));
}

/** One question's `{crps, floor, excess, skill}`. */
export function score(forecast, draws, scale) {
  const meanCrps = mean(Array.from(draws, (draw) => crps(forecast, draw)));
  const excess = meanCrps - floor(draws);
  return { crps: meanCrps, floor: floor(draws), excess, skill: 1 - excess / scale };
}
