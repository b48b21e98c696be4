// A forecast to drag or to type. Its styles are in assets/css/forecast-pad.css.

import { create, write } from "../dom.js";
import { threeFigures } from "../format.js";
import { samplesOf } from "./bumps.js";
import { AXIS_Y, draw, formatted, MARGIN, peakY } from "./drawing.js";
import { clamp } from "./score.js";

const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
const BIG_STEPS = { PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };
const STEPS_ACROSS = 200;

export class ForecastPad {
  #range;
  #bumps;
  #outcomes = [];
  #isLocked = false;
  #typing = null;
  #onChange;
  #svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  #handles = [0, 1].flatMap((index) => ["centre", "spread"].map((key) => this.#handle(index, key)));
  #board = create(
    "div",
    { className: "pad-board" },
    this.#svg,
    ...this.#handles.map((h) => h.knob),
  );
  #typed = [0, 1].map((index) => this.#typedRow(index));
  #second = create("input", { type: "checkbox" });
  #share = create("input", { type: "range", min: 1, max: 99 });
  #shareLabel = create("label", {}, "Chance of the second", this.#share);
  #problem = create("p", { className: "note problem", role: "status" });

  /** Fills `host`. `question` is as for `show`; `onChange()` follows each of the visitor's moves. */
  constructor(host, { onChange = () => {}, ...question }) {
    this.#onChange = onChange;
    this.#svg.setAttribute("aria-hidden", "true");
    const second = create("label", {}, this.#second, "Two possible outcomes");
    host.classList.add("pad");
    host.replaceChildren(
      this.#board,
      ...this.#typed.map(({ row }) => row),
      this.#problem,
      create("div", { className: "controls" }, second, this.#shareLabel),
    );
    this.#second.addEventListener("change", () => this.#split());
    this.#share.addEventListener("input", () => this.#weigh(this.#share.valueAsNumber / 100));
    // Not "click": Chromium takes a tap just after a quick drag as the end of a fling, and sends none.
    this.#svg.addEventListener("pointerup", ({ button, clientX }) => {
      if (button === 0) this.#moveNearest(this.#valueAt(clientX));
    });
    new ResizeObserver(() => this.#render()).observe(host);
    this.show(question);
  }

  /** A new question: the `range` on show, and optional `bumps`, true `outcomes` and `locked`. */
  show({ range, bumps, outcomes = [], locked = false }) {
    const [low, high] = range;
    const vague = [{ centre: (low + high) / 2, spread: (high - low) / 6, share: 1 }];
    this.#range = range;
    this.#bumps = structuredClone(bumps ?? vague);
    this.#outcomes = outcomes;
    this.#isLocked = locked;
    write(this.#problem, "");
    this.#render();
  }

  get bumps() {
    return structuredClone(this.#bumps);
  }

  /** The forecast as an agent would send it. */
  get answer() {
    return { samples: samplesOf(this.#bumps) };
  }

  get #span() {
    return this.#range[1] - this.#range[0];
  }

  #limits(key) {
    return key === "centre" ? this.#range : [this.#span / 1000, this.#span / 2];
  }

  /** The spread's handle stands on the side of its bump that has more room. */
  #side(bump) {
    return bump.centre > this.#range[0] + this.#span / 2 ? -1 : 1;
  }

  #position(bump, key) {
    return key === "centre" ? bump.centre : bump.centre + this.#side(bump) * bump.spread;
  }

  #valueAt(clientX) {
    const { left, width } = this.#board.getBoundingClientRect();
    return this.#range[0] + (this.#span * (clientX - left - MARGIN)) / (width - 2 * MARGIN);
  }

  #handle(index, key) {
    const knob = create("div", { className: `pad-handle pad-${key}`, tabIndex: 0 });
    knob.setAttribute("role", "slider");
    knob.setAttribute("aria-label", `${index ? "Second outcome" : "Forecast"}: ${key}`);
    let grip = 0;
    knob.addEventListener("pointerdown", (event) => {
      knob.setPointerCapture(event.pointerId);
      grip = this.#position(this.#bumps[index], key) - this.#valueAt(event.clientX);
    });
    knob.addEventListener("pointermove", (event) => {
      if (!knob.hasPointerCapture(event.pointerId)) return;
      const bump = this.#bumps[index];
      const at = this.#valueAt(event.clientX) + grip;
      this.#set(bump, key, key === "centre" ? at : this.#side(bump) * (at - bump.centre));
    });
    knob.addEventListener("keydown", (event) => {
      const steps = KEY_STEPS[event.key] * (event.shiftKey ? 10 : 1) || BIG_STEPS[event.key];
      if (!steps) return;
      event.preventDefault();
      const bump = this.#bumps[index];
      this.#set(bump, key, bump[key] + (steps * this.#span) / STEPS_ACROSS);
    });
    return { knob, index, key };
  }

  /** Boxes in which to type a bump's centre and spread. */
  #typedRow(index) {
    const labels = { centre: index ? "Second guess" : "Best guess", spread: "give or take" };
    const boxes = Object.keys(labels).map((key) => {
      const box = create("input", { type: "number", step: "any", name: key });
      for (const type of ["input", "change"]) {
        box.addEventListener(type, () => this.#read(box, this.#bumps[index], type === "change"));
      }
      return box;
    });
    const labelled = boxes.map((box) => create("label", {}, labels[box.name], box));
    return { row: create("div", { className: "controls" }, ...labelled), boxes, index };
  }

  /** Each key counts at once, since a reload may come before the box is left. */
  #read(box, bump, isFinished) {
    const { name: key, valueAsNumber: value } = box;
    this.#typing = isFinished ? null : box;
    // On the way to 0.05, a 0 is no mistake.
    if (!Number.isFinite(value) || (!isFinished && key === "spread" && !value))
      return this.#render();
    this.#set(bump, key, value);
    if (bump[key] === value) return;
    const [least, most, kept] = [...this.#limits(key), bump[key]].map(threeFigures);
    write(this.#problem, `This box takes ${least} to ${most}, so it counts as ${kept}.`);
  }

  #moveNearest(value) {
    const distance = (bump) => Math.abs(bump.centre - value);
    const [nearest] = [...this.#bumps].sort((a, b) => distance(a) - distance(b));
    this.#set(nearest, "centre", value);
  }

  #split() {
    const [first] = this.#bumps;
    const second = { ...first, centre: first.centre + (this.#side(first) * this.#span) / 3 };
    this.#bumps = this.#second.checked ? [first, second] : [first];
    this.#weigh(this.#second.checked ? 0.5 : 0);
  }

  #weigh(secondShare) {
    for (const [index, bump] of this.#bumps.entries()) {
      bump.share = index ? secondShare : 1 - secondShare;
    }
    this.#render();
    this.#onChange();
  }

  #set(bump, key, value) {
    if (this.#isLocked) return;
    bump[key] = clamp(value, this.#limits(key));
    write(this.#problem, "");
    this.#render();
    this.#onChange();
  }

  #render() {
    const width = this.#board.clientWidth || 320;
    const x = (value) =>
      MARGIN + ((clamp(value, this.#range) - this.#range[0]) / this.#span) * (width - 2 * MARGIN);
    draw(this.#svg, { range: this.#range, width, x }, this.#bumps, this.#outcomes);
    for (const handle of this.#handles) this.#place(handle, x);
    for (const typed of this.#typed) this.#fill(typed);
    const second = this.#bumps[1];
    this.#second.checked = Boolean(second);
    this.#shareLabel.hidden = !second;
    this.#share.value = Math.round(100 * (second?.share ?? 0));
    this.#second.disabled = this.#isLocked;
    this.#share.disabled = this.#isLocked;
  }

  #fill({ row, boxes, index }) {
    const bump = this.#bumps[index];
    row.hidden = !bump;
    for (const box of bump ? boxes : []) {
      // A redraw must not undo what the visitor is still typing.
      const isTyping = box === this.#typing && box.matches(":focus");
      if (!isTyping) box.value = Number(bump[box.name].toPrecision(3));
      box.readOnly = this.#isLocked;
    }
  }

  #place({ knob, index, key }, x) {
    const bump = this.#bumps[index];
    knob.hidden = !bump || this.#isLocked;
    if (!bump) return;
    const [least, most] = this.#limits(key);
    knob.setAttribute("aria-valuemin", least);
    knob.setAttribute("aria-valuemax", most);
    knob.setAttribute("aria-valuenow", bump[key]);
    knob.setAttribute("aria-valuetext", formatted(bump[key], this.#range));
    knob.style.left = `${x(this.#position(bump, key))}px`;
    knob.style.top = `${key === "centre" ? peakY(bump) : AXIS_Y - 0.15 * (AXIS_Y - peakY(bump))}px`;
  }
}
