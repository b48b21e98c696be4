// The plane on a canvas, which the visitor can pan, zoom and point at.

import { colour } from "../theme.js";
import { freshContext } from "./canvas.js";
import { cellOf, isDone, nextCells } from "./rules.js";

const CLOSEST = 8;
const FARTHEST = 2048;
const DRAG_PIXELS = 8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Board {
  /** `onFlip(x, y)` hears taps and the space bar, and `onCursor(x, y)` hears the arrow keys. */
  constructor(canvas, { onFlip, onCursor }) {
    Object.assign(this, { canvas, onFlip, onCursor, cursor: null, chosenView: null });
    canvas.addEventListener("keydown", (event) => this.#pressKey(event));
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    for (const name of ["focus", "blur"]) canvas.addEventListener(name, () => this.draw());
  }

  /** The square of the plane on show. Until the visitor moves it, it follows the box. */
  get view() {
    if (this.chosenView ?? this.heldView) return this.chosenView ?? this.heldView;
    const middle = Math.floor(this.state.settings.grid_size / 2);
    const { left = middle, top = middle, right = middle, bottom = middle } = this.state.box ?? {};
    const side = 4 * Math.ceil((Math.max(right - left, bottom - top, 7) + 7) / 4);
    const corner = (from, to) => Math.round((from + to + 1 - side) / 2);
    return { left: corner(left, right), top: corner(top, bottom), side };
  }

  zoom(factor) {
    const { left, top, side } = this.view;
    const wanted = Math.min(FARTHEST, Math.max(CLOSEST, Math.round(side / factor)));
    const margin = (side - wanted) / 2;
    this.#lookAt({ left: left + margin, top: top + margin, side: wanted });
  }

  follow() {
    this.cursor = this.heldView = null;
    this.#lookAt(null);
  }

  draw(state = this.state, foresees = this.foresees) {
    if (state.generation !== this.state?.generation) this.heldView = null;
    Object.assign(this, { state, foresees });
    const { context, width } = freshContext(this.canvas);
    const { left, top, side } = this.view;
    const pixel = side / width;
    context.scale(1 / pixel, 1 / pixel);
    context.translate(-left, -top);
    drawViewport(context, state.settings.grid_size, pixel);
    drawCells(context, state, pixel, foresees && !isDone(state));
    const outline = (name, x, y, across = 1, down = 1) => {
      context.strokeStyle = colour(name);
      context.lineWidth = 2.5 * pixel;
      context.strokeRect(x, y, across, down);
    };
    const { box } = state;
    if (box) {
      outline(
        "--god-bright",
        box.left,
        box.top,
        box.right - box.left + 1,
        box.bottom - box.top + 1,
      );
    }
    for (const key of state.flipped) outline("--series-4", ...cellOf(key));
    if (this.canvas.matches(":focus-visible")) outline("--link", ...this.#cursor());
  }

  #lookAt(view) {
    this.chosenView = view;
    this.draw();
  }

  #cursor() {
    const middle = Math.floor(this.state.settings.grid_size / 2);
    return this.cursor ?? [middle, middle];
  }

  #pressKey(event) {
    const arrow = ARROWS[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey || !(arrow || event.key === " ")) return;
    event.preventDefault();
    if (!arrow) return this.onFlip(...this.#cursor());
    const last = this.state.settings.grid_size - 1;
    this.cursor = this.#cursor().map((at, axis) => Math.min(last, Math.max(0, at + arrow[axis])));
    const [x, y] = this.cursor;
    const { left, top, side } = this.view;
    const holding = (edge, at) => Math.min(at, Math.max(edge, at + 1 - side));
    const view = { left: holding(left, x), top: holding(top, y), side };
    this.#lookAt(view.left === left && view.top === top ? this.chosenView : view);
    this.onCursor(x, y);
  }

  #press(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.grip = { x: event.offsetX, y: event.offsetY, view: this.view, isDrag: false };
  }

  #drag(event) {
    const { grip } = this;
    if (!grip || !event.isPrimary || !event.buttons) return;
    const [across, down] = [event.offsetX - grip.x, event.offsetY - grip.y];
    grip.isDrag ||= Math.hypot(across, down) > DRAG_PIXELS;
    if (!grip.isDrag) return;
    const { left, top, side } = grip.view;
    const pixel = side / this.canvas.clientWidth;
    this.#lookAt({ left: left - across * pixel, top: top - down * pixel, side });
  }

  #release(event) {
    const { grip } = this;
    if (!grip || !event.isPrimary) return;
    this.grip = null;
    if (grip.isDrag) return;
    // A flip may grow the box. The view holds still, so that a second tap finds the same cell.
    this.heldView = grip.view;
    const { left, top, side } = grip.view;
    const pixel = side / this.canvas.clientWidth;
    this.onFlip(Math.floor(left + grip.x * pixel), Math.floor(top + grip.y * pixel));
  }
}

function drawViewport(context, side, pixel) {
  context.fillStyle = colour("--card");
  context.fillRect(0, 0, side, side);
  context.lineWidth = pixel;
  context.strokeStyle = colour("--line");
  for (let line = 1; line < side && pixel < 1 / 6; line++) {
    context.moveTo(line, 0);
    context.lineTo(line, side);
    context.moveTo(0, line);
    context.lineTo(side, line);
  }
  context.stroke();
  context.strokeStyle = colour("--agent-bright");
  context.strokeRect(0, 0, side, side);
}

function drawCells(context, { alive, box }, pixel, foresees) {
  const paint = (keys, name, size) => {
    context.fillStyle = colour(name);
    const side = Math.max(size, 1.5 * pixel);
    for (const [x, y] of keys.map(cellOf)) {
      context.fillRect(x + (1 - side) / 2, y + (1 - side) / 2, side, side);
    }
  };
  paint([...alive], "--ink", pixel < 1 / 6 ? 0.86 : 1);
  if (!foresees) return;
  const next = nextCells(alive);
  const born = [...next].filter((key) => !alive.has(key));
  const escapes = (key) => {
    const [x, y] = cellOf(key);
    return x < box.left || x > box.right || y < box.top || y > box.bottom;
  };
  const dying = [...alive].filter((key) => !next.has(key));
  paint(dying, "--card", 0.24);
  paint(born, "--muted", 0.24);
  paint(born.filter(escapes), "--bad", 0.5);
}
