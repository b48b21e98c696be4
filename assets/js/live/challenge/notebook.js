// The visitor's own experiments, to look back over while answering.

import { partsOf } from "../../dom.js";
import { Chart } from "../chart.js";

const CLOSEST_SPAN = 200;

export class Notebook {
  #parts;
  #chart;
  #run;
  #level;

  constructor(root, world, run) {
    this.#parts = partsOf(root);
    this.#chart = new Chart(this.#parts.notes, world);
    this.#run = run;
    this.#parts.zoom.addEventListener("input", () => this.#draw());
    this.#parts.pan.addEventListener("input", () => this.#draw());
  }

  /** Turns to the gauge that a contract asks about. */
  open({ channel, threshold }) {
    this.#chart.gauge = channel;
    this.#level = { gauge: channel, value: threshold };
    this.#draw();
  }

  #draw() {
    const { zoom, pan } = this.#parts;
    const { records, resets } = this.#run;
    const whole = Math.max(CLOSEST_SPAN, records.gauges.ticks);
    const span = Math.round(whole * (CLOSEST_SPAN / whole) ** zoom.valueAsNumber);
    const end = Math.round(span + (whole - span) * pan.valueAsNumber);
    pan.disabled = span === whole;
    this.#chart.draw(records, { span, end, resets, level: this.#level });
  }
}
