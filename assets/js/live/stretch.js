// A stretch of a gauge's trace, dragged or typed, with the mean and the spread within it.

import { partsOf, write } from "../dom.js";
import { decimals } from "../format.js";
import { measure } from "./measure.js";

const LEAST_DRAG_PIXELS = 4;

export class Stretch {
  #parts;
  #shown;

  constructor(root) {
    this.#parts = partsOf(root);
    const { trace, stretchFrom, stretchTo } = this.#parts;
    let grip;
    trace.addEventListener("pointerdown", (event) => {
      trace.setPointerCapture(event.pointerId);
      grip = { x: event.clientX, tick: this.#tickAt(event.clientX) };
    });
    trace.addEventListener("pointermove", ({ pointerId, clientX }) => {
      const isDrag = grip && Math.abs(clientX - grip.x) >= LEAST_DRAG_PIXELS;
      if (!isDrag || !trace.hasPointerCapture(pointerId)) return;
      [stretchFrom.value, stretchTo.value] = [grip.tick, this.#tickAt(clientX)].sort(
        (a, b) => a - b,
      );
      this.draw(this.#shown);
    });
    for (const box of [stretchFrom, stretchTo]) {
      box.addEventListener("input", () => this.draw(this.#shown));
    }
  }

  /** The trace shows `span` ticks of a `gauge` in the `record`, after tick `first`. */
  draw(shown) {
    this.#shown = shown;
    const { record, gauge, first, span } = shown;
    const { stretchFrom, stretchTo, stretch, average } = this.#parts;
    const from = Math.max(
      Math.round(stretchFrom.valueAsNumber) - 1,
      record.ticks - record.capacity,
      0,
    );
    const to = Math.min(Math.round(stretchTo.valueAsNumber), record.ticks);
    stretch.hidden = !(from < to);
    if (stretch.hidden) return write(average, "Drag across the trace, or type two ticks.");
    const place = (tick) => Math.min(100, Math.max(0, (100 * (tick - first)) / span));
    stretch.style.inset = `0 ${100 - place(to)}% 0 ${place(from)}%`;
    const of = (stat) => decimals(measure({ channel: gauge, stat }, record, from, to), 3);
    write(average, `mean ${of("mean")}, standard deviation ${of("sd")}`);
  }

  #tickAt(clientX) {
    const { record, first, span } = this.#shown;
    const { left, width } = this.#parts.trace.getBoundingClientRect();
    const tick = first + Math.ceil((span * (clientX - left)) / width);
    return Math.max(first + 1, Math.min(tick, first + span, record.ticks));
  }
}
