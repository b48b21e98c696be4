// Taking a world apart: a switch for each mechanism, and a slider for each constant.
// What the visitor has changed is an object of values by name, as for Python's `world.altered`.

import { partsOf, write } from "../dom.js";
import { threeFigures } from "../format.js";

const POSITIONS = 200;

const figures = (value) => Number(value.toPrecision(3));
/** Such a box is ticked while its changes hold. A mechanism's is ticked while they do not. */
const silences = (box) => box.name === "silence";
const includes = (constants, changes) =>
  Object.entries(changes).every(([name, value]) => constants[name] === value);

/** Whether a visitor to this `world` could have made these changes. */
export function canBeMade(world, constants) {
  const isSlid = (name, value) =>
    world.constants.some((each) => each.name === name && each.low <= value && value <= each.high);
  const switched = [world.files.relaid, ...world.mechanisms]
    .filter((each) => each && includes(constants, each.changes))
    .flatMap(({ changes }) => Object.keys(changes));
  return Object.entries(constants).every(
    ([name, value]) =>
      typeof value === "number" && (isSlid(name, value) || switched.includes(name)),
  );
}

export class ConstantControls {
  #constants = {};
  #root;
  #parts;
  #switches;
  #sliders;
  #onChange;

  /** `onChange(constants)` follows each of the visitor's moves. */
  constructor(root, { constants = [], mechanisms = [] }, onChange) {
    this.#parts = partsOf(root);
    this.#onChange = onChange;
    const boxes = root.querySelectorAll("input:is([name=mechanism], [name=silence])");
    const rows = root.querySelectorAll(".live-constant");
    this.#root = root;
    this.#switches = [...boxes].map((box, at) => this.#connectSwitch(box, mechanisms[at]));
    this.#sliders = constants.map((each, at) => this.#connectSlider(rows[at], each));
    this.#parts.restore?.addEventListener("click", () => onChange({}));
    this.show({});
  }

  show(constants) {
    this.#constants = constants;
    for (const { box, changes } of this.#switches) {
      box.checked = includes(constants, changes) === silences(box);
    }
    for (const part of this.#root.querySelectorAll("[data-widget]"))
      part.dispatchEvent(new Event("altered"));
    for (const { row, slider, typed, name, value, low, high } of this.#sliders) {
      const isChanged = Object.hasOwn(constants, name);
      const now = isChanged ? constants[name] : value;
      row.classList.toggle("changed", isChanged);
      slider.value = (POSITIONS * (now - low)) / (high - low);
      typed.value = Number(now.toPrecision(isChanged ? 6 : 4));
      slider.setAttribute("aria-valuetext", typed.value);
    }
    const { restore, altered, limited } = this.#parts;
    if (!restore) return;
    write(limited, "");
    restore.disabled = !Object.keys(constants).length;
    write(altered, restore.disabled ? "" : "Altered");
  }

  #connectSwitch(box, { changes }) {
    box.addEventListener("change", () => {
      if (box.checked === silences(box)) return this.#onChange({ ...this.#constants, ...changes });
      // A silenced region stays silent, even when the messenger that it gives off is let be.
      const kept = this.#switches
        .map((other) => other.changes)
        .filter((other) => includes(this.#constants, other) && !includes(changes, other));
      const others = Object.entries(this.#constants).filter(([n]) => !Object.hasOwn(changes, n));
      this.#onChange(Object.assign(Object.fromEntries(others), ...kept));
    });
    return { box, changes };
  }

  #connectSlider(row, constant) {
    const [slider, typed] = row.querySelectorAll("input");
    const { name, low, high } = constant;
    const within = (value) => Math.min(high, Math.max(low, value));
    const set = (value) => this.#onChange({ ...this.#constants, [name]: within(value) });
    slider.max = POSITIONS;
    slider.addEventListener("input", () => {
      const step = (high - low) / POSITIONS;
      set(Number((low + figures(step * slider.valueAsNumber)).toPrecision(6)));
    });
    typed.addEventListener("change", () => {
      const wanted = typed.valueAsNumber;
      if (Number.isFinite(wanted)) set(wanted);
      else this.show(this.#constants);
      if (within(wanted) === wanted) return;
      const [least, most] = [low, high].map(threeFigures);
      write(
        this.#parts.limited,
        `${name} takes ${least} to ${most} here, so it is ${typed.value}.`,
      );
    });
    return { row, slider, typed, ...constant };
  }
}
