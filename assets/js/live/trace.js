// One gauge's readings against time, with a grid to read them by and a value under the pointer.

import { create, partsOf, write } from "../dom.js";
import { decimals, roundStep, thousands } from "../format.js";
import { binOf } from "./heat.js";

const PIXELS_PER_LINE = 17;
const UNITS = 2000; // The side of the drawing. Whole numbers are far quicker to print and parse.

const units = (share) => Math.round(share * UNITS);
const upright = (share) => `M${units(share)} 0v${UNITS}`;

export class Trace {
  #parts;
  #given;
  #shown;
  #pointed = null;
  #height = 0;

  constructor(root) {
    this.#parts = partsOf(root);
    const { trace } = this.#parts;
    // Measuring at each draw would cost a second layout in every frame.
    new ResizeObserver(([{ contentRect }]) => {
      this.#height = contentRect.height;
      if (this.#given) this.draw(...this.#given);
    }).observe(trace);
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

  /** The scale takes in every one of `levels`. Lines mark a `threshold`, and the `resets`. */
  draw(record, gauge, { first, span }, { levels, threshold, resets }) {
    this.#given = [record, gauge, { first, span }, { levels, threshold, resets }];
    const end = Math.min(record.ticks, first + span);
    this.#shown = { record, gauge, first, span, end };
    const points = outline(this.#shown);
    const heights = [...points.map(([, value]) => value), ...levels, threshold ?? levels[0]];
    const y = this.#drawGrid(Math.min(...heights), Math.max(...heights));
    const path = points.map(([x, value], at) => `${at ? "L" : "M"}${units(x)} ${y(value)}`);
    this.#parts.line.setAttribute("d", path.join(""));
    this.#parts.threshold.setAttribute(
      "d",
      threshold === undefined ? "" : `M0 ${y(threshold)}h${UNITS}`,
    );
    const breaks = resets.map((tick) => upright((tick - first) / span));
    this.#parts.breaks.setAttribute("d", breaks.join(""));
    this.#read();
  }

  /** Returns the height in the drawing of any reading. */
  #drawGrid(least, most) {
    const { grid, levels } = this.#parts;
    const step = roundStep((most - least) / Math.max(2, this.#height / PIXELS_PER_LINE - 1));
    const [low, high] = [Math.floor(least / step), Math.ceil(most / step)];
    const y = (value) => units((high - value / step) / (high - low));
    const lines = Array.from({ length: high - low + 1 }, (_, at) => (high - at) * step);
    const labels = lines.map((value) => decimals(value, step < 0.1 ? 2 : step < 1 ? 1 : 0));
    if (levels.textContent !== labels.join("")) {
      levels.replaceChildren(...labels.map((label) => create("b", {}, label)));
      grid.setAttribute("d", lines.map((value) => `M0 ${y(value)}h${UNITS}`).join(""));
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
    cursor.setAttribute("d", isPointed ? upright((tick - first) / span) : "");
  }
}

/** Each column spans its least and greatest reading, so that no spike or noise is lost. */
function outline({ record, gauge, first, span, end }) {
  const bin = binOf(span);
  const points = [];
  for (let from = first; from < end; from += bin) {
    let [least, most] = [from, from];
    for (let tick = from + 1; tick < Math.min(from + bin, end); tick++) {
      if (record.at(tick, gauge) < record.at(least, gauge)) least = tick;
      if (record.at(tick, gauge) > record.at(most, gauge)) most = tick;
    }
    const ticks = least === most ? [least] : [Math.min(least, most), Math.max(least, most)];
    for (const tick of ticks) points.push([(tick - first) / span, record.at(tick, gauge)]);
  }
  return points;
}
