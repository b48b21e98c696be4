// Derivatives in space, of any expression, as in physim/equations/derivatives.py.

import { neededBy } from "./graph.js";

const [X, Y] = [
  [0, 1],
  [1, 0],
];

const tiesToItsCell = ({ op, detail }) =>
  op === "field" || op === "map"
    ? detail[1] || detail[2]
    : op === "drive" || (op === "mean" && detail.endsWith(" region"));

export function derivatives(graph, { dx, stencil }, { add, subtract, multiply, divide }) {
  const slopes = new Map();
  const per = (length, value) => (length === 1 ? value : divide(value, length));
  const inCells = (value) => (neededBy([value]).some(tiesToItsCell) ? graph.stored(value) : value);
  const pair = (value, down, right) =>
    add(graph.at(value, -down, -right), graph.at(value, down, right));
  const rise = (value, [down, right], [row, column] = [0, 0]) =>
    subtract(
      graph.at(value, row + down, column + right),
      graph.at(value, row - down, column - right),
    );

  function laplacian(value) {
    const sides = add(pair(value, 1, 0), pair(value, 0, 1));
    if (stencil === 5) return subtract(sides, multiply(4, value));
    const corners = add(pair(value, 1, 1), pair(value, 1, -1));
    return divide(subtract(add(multiply(4, sides), corners), multiply(20, value)), 6);
  }

  function slope(axis, value) {
    const result = neededBy([value]).some((step) => slopes.has(step))
      ? outflow(axis, value)
      : per(dx, divide(rise(inCells(value), axis), 2));
    slopes.set(result, [axis, value]);
    return result;
  }

  function outflow([down, right], flux) {
    return per(dx, subtract(atFace(flux, [down, right]), atFace(flux, [0 - down, 0 - right])));
  }

  function atFace(flux, step) {
    const faces = new Map();
    const face = (value) => {
      if (faces.has(value)) return faces.get(value);
      if (value.op === "number" || value.op === "constant") return value;
      const cells = inCells(value);
      return divide(add(cells, graph.at(cells, ...step)), 2);
    };
    for (const value of neededBy([flux])) {
      if (slopes.has(value)) faces.set(value, slopeAtFace(...slopes.get(value), step));
      else if (value.operands.some((part) => faces.has(part))) {
        faces.set(value, graph.step(value.op, value.operands.map(face)));
      }
    }
    return face(flux);
  }

  function slopeAtFace(axis, value, step) {
    const cells = inCells(value);
    const along = axis[0] * step[0] + axis[1] * step[1];
    if (!along) return divide(add(rise(cells, axis), rise(cells, axis, step)), 4 * dx);
    const next = graph.at(cells, ...step);
    return per(dx, along > 0 ? subtract(next, cells) : subtract(cells, next));
  }

  return {
    laplacian: (value) => per(dx * dx, laplacian(inCells(value))),
    d_dx: (value) => slope(X, value),
    d_dy: (value) => slope(Y, value),
    "outflow x": (flux) => outflow(X, graph.value(flux)),
    "outflow y": (flux) => outflow(Y, graph.value(flux)),
  };
}
