// Shapes on the torus, as in physim/engine/geometry.py. A plane holds its cells row by row.

/** Rounds as NumPy's modulo does, so that a cell on the very edge of a disc falls the same way. */
export const wrap = (value, side) => (value % side) + (value % side < 0 ? side : 0);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const planeOf = (side, valueAt) =>
  new Float64Array(side * side).map((_, cell) => valueAt(Math.floor(cell / side), cell % side));

function distance([row, column], [otherRow, otherColumn], side) {
  const down = wrap(otherRow - row + side / 2, side) - side / 2;
  const right = wrap(otherColumn - column + side / 2, side) - side / 2;
  return Math.sqrt(down * down + right * right);
}

const distances = (side, centre) => planeOf(side, (...cell) => distance(centre, cell, side));

export const bump = (side, centre, radius) =>
  distances(side, centre).map((away) => Math.max(1 - (away / radius) ** 4, 0) ** 2);

/** Weights that sum to 1 over a disc. */
export function patch(side, centre, radius) {
  const cells = distances(side, centre).map((away) => away <= radius);
  const count = sum(cells);
  return cells.map((cell) => cell / count);
}

export const nearest = (side, centres) =>
  planeOf(side, (...cell) => {
    const away = centres.map((centre) => distance(centre, cell, side));
    return away.indexOf(Math.min(...away));
  });

/** Random points that keep apart: after the `first`, each is the most remote of 24 tries. */
export function scatter(side, count, rng, first) {
  const anywhere = () => [side * rng.random(), side * rng.random()];
  const points = first ?? [anywhere()];
  while (points.length < count) {
    const tries = Array.from({ length: 24 }, anywhere);
    const room = tries.map((own) => Math.min(...points.map((p) => distance(own, p, side))));
    points.push(tries[room.indexOf(Math.max(...room))]);
  }
  return points;
}
