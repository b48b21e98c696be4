// The agent view of a run: heat maps of the dials and gauges, and the trace of one gauge.

import { partsOf, write } from "../dom.js";
import { thousands } from "../format.js";
import { binOf, drawHeat } from "./heat.js";
import { Stretch } from "./stretch.js";
import { Trace } from "./trace.js";

export class Chart {
  #parts;
  #scale;
  #shown;
  #trace;
  #stretch;

  /** `scale` has each gauge's `resting` level, and the `swing` from it that fills the colour. */
  constructor(root, scale, onChoose = () => {}) {
    this.#parts = partsOf(root);
    this.#scale = scale;
    this.#trace = new Trace(root);
    this.#stretch = this.#parts.stretch && new Stretch(root);
    const { gauge, gaugeMap } = this.#parts;
    const redraw = () => {
      if (this.#shown) this.draw(...this.#shown);
      onChoose(this.gauge);
    };
    gauge.addEventListener("change", redraw);
    gaugeMap.addEventListener("click", ({ offsetY }) => {
      const row = Math.floor((gauge.length * offsetY) / gaugeMap.clientHeight);
      gauge.selectedIndex = Math.min(gauge.length - 1, Math.max(0, row));
      redraw();
    });
  }

  get gauge() {
    return this.#parts.gauge.selectedIndex;
  }

  set gauge(number) {
    this.#parts.gauge.selectedIndex = number;
  }

  /** Shows `span` ticks up to `end`, a line at each of the `resets`, and a `level` on a gauge. */
  draw(records, { span, end = records.gauges.ticks, resets = [], level }) {
    this.#shown = [records, { span, end, resets, level }];
    const { dialMap, gaugeMap, chosen, from, to } = this.#parts;
    const { resting, swing } = this.#scale;
    const bin = binOf(span);
    const view = { first: Math.max(0, Math.ceil((end - span) / bin) * bin), span };
    drawHeat(dialMap, records.dials, view);
    drawHeat(gaugeMap, records.gauges, view, (value, gauge) => (value - resting[gauge]) / swing);
    chosen.style.setProperty("--row", this.gauge);
    write(from, thousands(view.first));
    write(to, thousands(view.first + span));
    const levels = [-1, 1].map((side) => resting[this.gauge] + (side * swing) / 4);
    const threshold = level?.gauge === this.gauge ? level.value : undefined;
    this.#trace.draw(records.gauges, this.gauge, view, { levels, threshold, resets });
    this.#stretch?.draw({ record: records.gauges, gauge: this.gauge, ...view });
  }
}
