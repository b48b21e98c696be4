// How fields lie in memory for live/simulation.js: flat, and framed by ghost cells.

export const LANES = 8;

export class Grid {
  constructor(side) {
    this.side = side;
    this.stride = (Math.ceil(side / LANES) + 1) * LANES;
    this.planeSize = (side + 2) * this.stride;
  }

  offset(plane, row = 0, column = 0) {
    return plane * this.planeSize + (row + 1) * this.stride + column + 1;
  }

  /** Stacks planes, each given row by row. One that is null stays 0. */
  stack(planes) {
    const { side } = this;
    const buffer = new Float32Array(planes.length * this.planeSize);
    for (const [plane, values] of planes.entries()) {
      for (let row = -1; values && row <= side; row++) {
        for (let column = -1; column <= side; column++) {
          const cell = ((row + side) % side) * side + ((column + side) % side);
          buffer[this.offset(plane, row, column)] = values[cell];
        }
      }
    }
    return buffer;
  }

  /** One plane of a stack, row by row. */
  plane(buffer, plane) {
    const { side } = this;
    const at = (cell) => this.offset(plane, Math.floor(cell / side), cell % side);
    return Float64Array.from({ length: side * side }, (_, cell) => buffer[at(cell)]);
  }

  /** Sparse weights. Each patch is a list of [plane, weights row by row]. */
  patches(patches) {
    const [{ side }, bounds, offsets, weights] = [this, [0], [], []];
    for (const patch of patches) {
      for (const [plane, dense] of patch) {
        for (let row = 0; row < side; row++) {
          for (let column = 0; column < side; column += LANES) {
            const end = row * side + Math.min(side, column + LANES);
            const block = dense.subarray(row * side + column, end);
            if (!block.some(Boolean)) continue;
            offsets.push(this.offset(plane, row, column));
            for (let lane = 0; lane < LANES; lane++) weights.push(block[lane] ?? 0);
          }
        }
      }
      bounds.push(offsets.length);
    }
    return { bounds, offsets: Uint32Array.from(offsets), weights: Float32Array.from(weights) };
  }
}
