// The line of whichever port is pointed at, and its value at the cursor.

import { decimals } from "../format.js";
import { loadJson } from "../load.js";

export class Trace {
  #all;
  #option;
  #samples = [];
  #progress = 0;

  constructor(root) {
    this.root = root;
  }

  async show(option) {
    this.#option = option;
    const samples = await this.#samplesOf(option);
    if (option !== this.#option) return;
    const isDial = option.value.startsWith("dial");
    const [low, high] = isDial ? [-1, 1] : [Math.min(...samples), Math.max(...samples)];
    const height = (value) => 0.94 - (0.88 * (value - low)) / (high - low || 1);
    const points = samples.map((value, n) => `${n / (samples.length - 1 || 1)} ${height(value)}`);
    this.root.querySelector(".trace path").setAttribute("d", `M${points.join("L")}`);
    this.root.querySelector(".trace .low").textContent = decimals(low);
    this.root.querySelector(".trace .high").textContent = decimals(high);
    this.#samples = samples;
    this.moveTo(this.#progress);
  }

  moveTo(progress) {
    this.#progress = progress;
    const value = this.#samples[Math.round(progress * (this.#samples.length - 1))];
    this.root.querySelector(".reading").textContent = value === undefined ? "" : decimals(value);
  }

  // The page carries the first gauge's samples. The others load when the visitor first points.
  async #samplesOf(option) {
    if (option.dataset.samples) return option.dataset.samples.split(",").map(Number);
    this.#all ??= loadJson(this.root.dataset.samples);
    const [kind, number] = option.value.split(" ");
    return (await this.#all)[kind][number];
  }
}
