// The god view: the lattice, the dials' places on it, and the apparatus.

import { Diagram } from "../diagram.js";
import { partsOf } from "../dom.js";

const MOST_OUTLINES = 2;
// A picture this wide has detail within its cells, which must be scaled smoothly.
const FINE_PIXELS = 384;

export class Lattice {
  #root;
  #parts;
  #diagram;
  #means = [];

  /** `onView()` follows a change of field, and `onPoke(dial, sign)` a press on a dial's marker. */
  constructor(root, { onView, onPoke }) {
    this.#root = root;
    this.#parts = partsOf(root);
    this.#diagram = Diagram.within(root);
    this.#parts.view.addEventListener("change", onView);
    for (const marker of this.#all("[data-poke]")) {
      const { poke, sign } = marker.dataset;
      marker.addEventListener("click", () => onPoke(Number(poke), Number(sign)));
    }
  }

  /** The number of the view on show, or null while the panel is hidden. */
  get view() {
    return this.#root.hidden ? null : this.#parts.view.selectedIndex;
  }

  draw({ pixels, apparatus, means }, dials, tick) {
    if (!pixels) return;
    this.#moveDiagram(tick, means, dials);
    const { screen } = this.#parts;
    const width = Math.sqrt(pixels.length / 4);
    if (screen.width !== width) screen.width = screen.height = width;
    screen.classList.toggle("fine", width >= FINE_PIXELS);
    screen.getContext("2d").putImageData(new ImageData(pixels, screen.width), 0, 0);
    for (const [view, bars] of this.#all(".colour-bars").entries())
      bars.hidden = view !== this.view;
    // The outlines of many dials at once would hide the lattice.
    this.#root.classList.toggle("crowded", dials.filter(Boolean).length > MOST_OUTLINES);
    for (const place of this.#all("[data-dial]")) {
      const setting = dials[place.dataset.dial];
      place.style.setProperty("--turned", Math.abs(setting));
      place.classList.toggle("turned", setting !== 0);
    }
    for (const part of this.#all("[data-device]")) {
      const setting = apparatus[part.dataset.device];
      part.style.setProperty("--setting", setting);
      part.classList.toggle("off", setting <= 0.5);
    }
  }

  pointAt(gauge) {
    for (const part of this.#all("[data-gauge]")) {
      part.classList.toggle("chosen", Number(part.dataset.gauge) === gauge);
    }
  }

  #moveDiagram(tick, means, dials) {
    const diagram = this.#diagram;
    if (!diagram) return;
    const recent = this.#means.filter(([then]) => tick - diagram.window <= then && then < tick);
    this.#means = [...recent, [tick, ...means]];
    diagram.show(tick, this.#means, dials);
  }

  #all(selector) {
    return [...this.#root.querySelectorAll(selector)];
  }
}
