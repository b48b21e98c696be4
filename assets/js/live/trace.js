// One gauge's readings against time, with a grid to read them by and a value under the pointer.

import { binOf } from "./heat.js";
import { decimals, partsOf, thousands, write } from "./words.js";

const PIXELS_PER_LINE = 17;

export class Trace {
  #parts;
  #shown;
  #pointed = null;

  constructor(root) {
    this.#parts = partsOf(root);
    const { trace } = this.#parts;
    const point = ({ clientX }) => {
      const { left, width } = trace.getBoundingClientRect();
      this.#pointed = Math.max(0, (clientX - left) / width);
      this.#read();
    };
    trace.addEventListener("pointerdown", point);
    trace.addEventListener("pointermove", point);
    root.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType === "mouse") this.#pointed = null;
      this.#read();
    });
  }

  /** The scale takes in every one of `levels`. A `threshold` is drawn across. */
  draw(record, gauge, { first, span }, { levels, threshold }) {
    const end = Math.min(record.ticks, first + span);
    this.#shown = { record, gauge, first, span, end };
    const points = outline(this.#shown);
    const heights = [...points.map(([, value]) => value), ...levels, threshold ?? levels[0]];
    const y = this.#drawGrid(Math.min(...heights), Math.max(...heights));
    const path = points.map(([x, value], at) => `${at ? "L" : "M"}${x.toFixed(4)} ${y(value)}`);
    this.#parts.line.setAttribute("d", path.join(""));
    this.#parts.threshold.setAttribute("d", threshold === undefined ? "" : `M0 ${y(threshold)}h1`);
    this.#read();
  }

  /** Returns the height, from 0 at the top to 1, of any reading. */
  #drawGrid(least, most) {
    const { trace, grid, levels } = this.#parts;
    const rough = (most - least) / Math.max(2, trace.clientHeight / PIXELS_PER_LINE - 1);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
    const [low, high] = [Math.floor(least / step), Math.ceil(most / step)];
    const y = (value) => ((high - value / step) / (high - low)).toFixed(3);
    const lines = Array.from({ length: high - low + 1 }, (_, at) => (high - at) * step);
    const labels = lines.map((value) => decimals(value, step < 0.1 ? 2 : step < 1 ? 1 : 0));
    if (levels.textContent !== labels.join("")) {
      const span = (textContent) => Object.assign(document.createElement("b"), { textContent });
      levels.replaceChildren(...labels.map(span));
      grid.setAttribute("d", lines.map((value) => `M0 ${y(value)}h1`).join(""));
    }
    return y;
  }

  #read() {
    if (!this.#shown) return;
    const { record, gauge, first, span, end } = this.#shown;
    const { reading, cursor } = this.#parts;
    const tick = Math.min(end - 1, first + Math.floor(span * (this.#pointed ?? 1)));
    const isPointed = this.#pointed !== null && tick >= first;
    const when = isPointed ? `tick ${thousands(tick + 1)}: ` : "";
    write(reading, tick >= first ? when + decimals(record.at(tick, gauge)) : "");
    cursor.setAttribute("d", isPointed ? `M${(tick - first) / span} 0v1` : "");
  }
}

/** Each column spans its least and greatest reading, so that no spike or noise is lost. */
function outline({ record, gauge, first, span, end }) {
  const bin = binOf(span);
  const points = [];
  for (let from = first; from < end; from += bin) {
    const length = Math.min(bin, end - from);
    const values = Array.from({ length }, (_, at) => record.at(from + at, gauge));
    const ends = [Math.min(...values), Math.max(...values)];
    if (values[0] > values.at(-1)) ends.reverse();
    for (const value of new Set(ends)) points.push([(from - first) / span, value]);
  }
  return points;
}
