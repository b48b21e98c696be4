// A forecast that a hand can shape: one or two bell-shaped bumps, each `{centre, spread, share}`.
// A bump is a logistic distribution, with 80% of its weight within `spread` of its centre.

const SAMPLES = 200;
const SPREAD_IN_SCALES = Math.log(9);

/** Equally likely values, at evenly spaced quantiles of each bump. */
export function samplesOf(bumps) {
  return bumps.flatMap(({ centre, spread, share }) => {
    const count = Math.round(share * SAMPLES);
    return Array.from({ length: count }, (_, rank) => {
      const odds = (rank + 0.5) / (count - rank - 0.5);
      return centre + (spread * Math.log(odds)) / SPREAD_IN_SCALES;
    });
  });
}

/** A bump's height at `value`, as a share of its peak. */
export function profile({ centre, spread }, value) {
  return Math.cosh(((value - centre) * SPREAD_IN_SCALES) / (2 * spread)) ** -2;
}
