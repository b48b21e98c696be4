// The dials' controls: a slider for each dial, one for them all, and a pulse that may repeat.

import { partsOf, write } from "../dom.js";
import { decimals } from "../format.js";

const ALL = -1;

export class DialControls {
  #parts;
  #sliders;
  #settings;
  #pulse = null;
  #signs;

  /**
   * `onTouch()` comes before each of the visitor's moves, and `onPulse()` after a pulse begins.
   * `signs` say which way each dial adds input. Only the god view's slider uses them.
   */
  constructor(root, { signs, onTouch, onPulse }) {
    this.#signs = signs;
    this.#parts = partsOf(root);
    this.#sliders = [...root.querySelectorAll("input[name=dial]")];
    this.#settings = this.#sliders.map(() => 0);
    this.onTouch = onTouch;
    this.onPulse = onPulse;
    const { all, everywhere, zero, pulse, repeat } = this.#parts;
    for (const [dial, slider] of this.#sliders.entries()) {
      this.#follow(slider, (level) => this.#with(dial, level));
    }
    this.#follow(all, (level) => this.#with(ALL, level));
    this.#follow(everywhere, (level) => signs.map((sign) => sign * level + 0));
    zero.addEventListener("click", () => {
      onTouch();
      this.clear();
    });
    pulse.addEventListener("click", () => this.#begin(false));
    repeat.addEventListener("click", () => {
      if (this.#pulse?.repeats) this.#setPulse(null);
      else this.#begin(true);
    });
  }

  /** Every dial to rest, and no pulse. */
  clear() {
    this.#setPulse(null);
    this.set(this.#settings.map(() => 0));
  }

  /** Aims the pulse at one dial, and fires it. */
  poke(dial, sign) {
    this.#parts.target.value = dial;
    this.#parts.level.value = sign;
    this.#begin(Boolean(this.#pulse?.repeats));
  }

  /** The dials for the next tick. */
  next() {
    if (!this.#pulse) return this.#settings;
    const { target, level, width, period } = this.#parts;
    const age = this.#pulse.age++;
    if (this.#pulse.repeats && this.#pulse.age >= ticksIn(period)) this.#pulse.age = 0;
    if (age < ticksIn(width)) return this.#with(Number(target.value), Number(level.value));
    if (!this.#pulse.repeats) this.#setPulse(null);
    return this.#settings;
  }

  /** Moves the sliders to `dials`, where they stay. */
  set(dials) {
    this.#settings = dials;
    const { all, everywhere } = this.#parts;
    const inputs = this.#signs.flatMap((sign, dial) => (sign ? [sign * dials[dial]] : []));
    for (const [dial, slider] of this.#sliders.entries()) place(slider, dials[dial]);
    place(all, common(dials));
    if (everywhere) place(everywhere, common(inputs));
  }

  #with(target, level) {
    return this.#settings.map((old, dial) => (target === ALL || target === dial ? level : old));
  }

  #follow(slider, settingsAt) {
    slider?.addEventListener("input", () => {
      this.onTouch();
      this.set(settingsAt(slider.valueAsNumber));
    });
  }

  #begin(repeats) {
    this.onTouch();
    this.#setPulse({ age: 0, repeats });
    this.onPulse();
  }

  #setPulse(pulse) {
    this.#pulse = pulse;
    this.#parts.repeat.setAttribute("aria-pressed", Boolean(pulse?.repeats));
  }
}

const common = (values) => (values.every((value) => value === values[0]) ? values[0] : 0);
const ticksIn = (input) => Math.max(1, Math.round(input.valueAsNumber) || 1);

function place(slider, setting) {
  slider.value = setting;
  slider.style.setProperty("--setting", setting);
  write(slider.nextElementSibling, setting ? decimals(setting) : "");
}
