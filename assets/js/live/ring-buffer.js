// The latest rows of a table that grows by a row each tick.

export class RingBuffer {
  ticks = 0;
  #values;

  constructor(width, capacity) {
    this.width = width;
    this.capacity = capacity;
    this.#values = new Float32Array(width * capacity);
  }

  /** `rows` is flat. */
  append(rows) {
    for (let first = 0; first < rows.length; first += this.width) {
      const place = (this.ticks++ % this.capacity) * this.width;
      this.#values.set(rows.subarray(first, first + this.width), place);
    }
  }

  /** Fills `means` with each column's, over the ticks from `first` up to `end`. */
  average(first, end, means) {
    const [values, width] = [this.#values, this.width];
    means.fill(0);
    for (let tick = first; tick < end; tick++) {
      const place = (tick % this.capacity) * width;
      for (let column = 0; column < width; column++) means[column] += values[place + column];
    }
    for (let column = 0; column < width; column++) means[column] /= end - first;
  }

  at(tick, column) {
    return this.#values[(tick % this.capacity) * this.width + column];
  }
}
