// The line of whichever port is pointed at, and its value at the cursor.

import { decimals } from "../format.js";
import { loadJson } from "../load.js";

let all;

export class Trace {
  #option;
  #samples = [];
  #tick = 0;

  /** `root` holds the trace's strip. The run is that of the page's recording. */
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    const { samples, stride, ticks } = document.querySelector(".recording").dataset;
    Object.assign(this, { address: samples, stride: Number(stride), ticks: Number(ticks) });
  }

  async show(option) {
    this.#option = option;
    const samples = await this.#samplesOf(option).catch(() => null);
    if (option !== this.#option) return;
    this.#samples = samples;
    this.#draw(samples ?? [], option.value.startsWith("dial"));
    this.moveTo(this.#tick);
  }

  /** Sample n is the value at tick (n + 1) × stride. Nothing has been read at tick 0. */
  moveTo(tick) {
    this.#tick = tick;
    const value = this.#samples?.[tick / this.stride - 1];
    const missing = this.#samples ? "" : "The trace could not load. Point at it again to retry.";
    this.find(".reading").textContent = value === undefined ? missing : decimals(value);
    this.find(".reading").classList.toggle("problem", !this.#samples);
  }

  #draw(samples, isDial) {
    const [low, high] = isDial ? [-1, 1] : [Math.min(...samples), Math.max(...samples)];
    const height = (value) => 0.94 - (0.88 * (value - low)) / (high - low || 1);
    const across = (n) => ((n + 1) * this.stride) / this.ticks;
    const points = samples.map((value, n) => `${n ? "L" : "M"}${across(n)} ${height(value)}`);
    this.find(".trace path").setAttribute("d", points.join(""));
    this.find(".trace .low").textContent = samples.length ? decimals(low) : "";
    this.find(".trace .high").textContent = samples.length ? decimals(high) : "";
  }

  // The page carries the first gauge's samples. The others load when the visitor first points.
  async #samplesOf(option) {
    if (option.dataset.samples) return option.dataset.samples.split(",").map(Number);
    all ??= loadJson(this.address).catch((error) => {
      all = undefined;
      throw error;
    });
    const [kind, number] = option.value.split(" ");
    return (await all)[kind][number];
  }
}
