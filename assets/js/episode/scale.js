// The scale of a trace, which a runaway experiment must not set for all the others.

import { extent } from "./table.js";

const RUNAWAY_FACTOR = 2;
// Gauges are of order one, so a smaller move is a response, however rare.
const LEAST_RUNAWAY = 2.5;

const median = (values) => values.toSorted()[values.length >> 1];

/** The experiments that take some gauge much further from its median than most of them do. */
export function runawaysOf({ columns, stride }, experiments) {
  const middles = columns.map(median);
  const reaches = experiments.map(({ start, end }) => {
    const moves = columns.map((values, gauge) => {
      const [low, high] = extent([values.subarray(start / stride, Math.ceil(end / stride))]);
      return Math.max(high - middles[gauge], middles[gauge] - low);
    });
    return Math.max(...moves);
  });
  const usual = median(Float64Array.from(reaches));
  return experiments.filter(
    (_, at) => reaches[at] > Math.max(LEAST_RUNAWAY, RUNAWAY_FACTOR * usual),
  );
}

/** The `low` and `high` of some columns, less the `runaways` but one that fills most of the view. */
export function scaleOf({ columns, stride }, runaways, view) {
  const shown = ({ start, end }) => Math.min(end, view.end) - Math.max(start, view.start);
  const left = runaways.filter((each) => 2 * shown(each) <= view.end - view.start);
  const firsts = [0, ...left.map(({ end }) => Math.ceil(end / stride) + 1)];
  const kept = firsts.flatMap((first, at) =>
    columns.map((values) => values.subarray(first, left[at] && left[at].start / stride)),
  );
  const [least, most] = extent(columns);
  const [low, high] = kept.some(({ length }) => length) ? extent(kept) : [least, most];
  return { low, high, goesLower: least < low, goesHigher: most > high };
}
