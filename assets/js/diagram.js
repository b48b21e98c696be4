// The diagram of a draw's mechanisms, in motion: each field's recent course, the dials and couplings.

const share = (value) => Math.min(1, Math.max(0, value));

export class Diagram {
  #svg;

  /** The one under `root`, or null. */
  static within(root) {
    const svg = root.querySelector(".law-diagram.moving");
    return svg && new Diagram(svg);
  }

  constructor(svg) {
    this.#svg = svg;
    this.window = Number(svg.dataset.window);
  }

  /** Each of the `samples` is a tick, and then each field's mean. `dials` are those of tick `now`. */
  show(now, samples, dials) {
    const recent = samples.filter(([tick]) => now - this.window <= tick && tick <= now);
    if (!recent.length) return;
    const levels = new Map();
    for (const row of this.#all("[data-field]")) {
      const [column, low, high] = ["field", "low", "high"].map((key) => Number(row.dataset[key]));
      const points = recent.map(([tick, ...means]) => [
        (1 - (now - tick) / this.window).toFixed(3),
        (1 - share((means[column] - low) / (high - low))).toFixed(3),
      ]);
      const [under, course, dot] = row.querySelectorAll("path");
      course.setAttribute("d", `M${points.join(" ")}`);
      under.setAttribute("d", `M${points[0][0]},1 ${points.join(" ")}V1z`);
      dot.setAttribute("d", `M${points.at(-1)}h0.0001`);
      levels.set(row.dataset.field, 1 - points.at(-1)[1]);
    }
    for (const link of this.#all("[data-source]")) {
      link.style.setProperty("--level", levels.get(link.dataset.source));
    }
    for (const square of this.#all("[data-square]")) {
      square.style.setProperty("--setting", dials[square.dataset.square]);
    }
    for (const push of this.#all("[data-pushed-by]")) {
      const settings = push.dataset.pushedBy.split(" ").map((dial) => Math.abs(dials[dial]));
      push.style.setProperty("--level", Math.max(...settings));
    }
  }

  #all(selector) {
    return this.#svg.querySelectorAll(selector);
  }
}
