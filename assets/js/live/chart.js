// The agent view of a run: heat maps of the dials and gauges, and the trace of one gauge.

import { binOf, drawHeat } from "./heat.js";
import { decimals, partsOf, thousands, write } from "./words.js";

export class Chart {
  #parts;
  #scale;
  #shown;

  /** `scale` has each gauge's `resting` level, and the `swing` from it that fills the colour. */
  constructor(root, scale, onChoose = () => {}) {
    this.#parts = partsOf(root);
    this.#scale = scale;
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
    const { dialMap, gaugeMap, chosen, from, to, breaks } = this.#parts;
    const { resting, swing } = this.#scale;
    const bin = binOf(span);
    const view = { first: Math.max(0, Math.ceil((end - span) / bin) * bin), span };
    drawHeat(dialMap, records.dials, view);
    drawHeat(gaugeMap, records.gauges, view, (value, gauge) => (value - resting[gauge]) / swing);
    chosen.style.setProperty("--row", this.gauge);
    write(from, thousands(view.first));
    write(to, thousands(view.first + span));
    const lines = resets.map((tick) => `M${(tick - view.first) / span} 0v1`);
    breaks.setAttribute("d", lines.join(""));
    this.#trace(records.gauges, view, level?.gauge === this.gauge ? level.value : undefined);
  }

  /** Each column spans its least and greatest reading, so that no spike or noise is lost. */
  #trace(record, { first, span }, level) {
    const { line, low, high, reading, threshold } = this.#parts;
    const [gauge, bin, end] = [this.gauge, binOf(span), Math.min(record.ticks, first + span)];
    const points = [];
    for (let from = first; from < end; from += bin) {
      const values = [];
      for (let at = from; at < Math.min(from + bin, end); at++) values.push(record.at(at, gauge));
      const ends = [Math.min(...values), Math.max(...values)];
      if (values[0] > values.at(-1)) ends.reverse();
      for (const value of new Set(ends)) points.push([(from - first) / span, value]);
    }
    const [rest, room] = [this.#scale.resting[gauge], this.#scale.swing / 4];
    const heights = [...points.map(([, value]) => value), rest - room, rest + room, level ?? rest];
    const least = Math.floor(4 * Math.min(...heights)) / 4;
    const most = Math.ceil(4 * Math.max(...heights)) / 4;
    const y = (value) => ((most - value) / (most - least)).toFixed(3);
    const path = points.map(([x, value], at) => `${at ? "L" : "M"}${x.toFixed(4)} ${y(value)}`);
    line.setAttribute("d", path.join(""));
    threshold.setAttribute("d", level === undefined ? "" : `M0 ${y(level)}h1`);
    write(low, decimals(least));
    write(high, decimals(most));
    write(reading, end > first ? decimals(record.at(end - 1, gauge)) : "");
  }
}
