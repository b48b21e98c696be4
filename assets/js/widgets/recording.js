// A recorded run: the film, the heat maps and the figures, all at one tick.

import { Diagram } from "../diagram.js";
import { thousands } from "../format.js";
import { loadJson } from "../load.js";
import { Film } from "../recording/film.js";
import { onPoint, pin, pinnedPort, point, portOf } from "../recording/pointing.js";
import { stageMover } from "../recording/stages.js";
import { Trace } from "../recording/trace.js";

class Recording {
  #hasMoved = false;

  /** A world whose god view is a diagram has `means`. */
  constructor(root, means) {
    Object.assign(this, { root, means, diagram: Diagram.within(root) });
    this.find = (selector) => root.querySelector(selector);
    this.ticks = Number(root.dataset.ticks);
    this.slider = this.find(".timeline input");
    this.phases = [...root.querySelectorAll(".phase")];
    this.trace = new Trace(root);
    this.moveStages = stageMover(root);
    const timing = { stride: Number(root.dataset.stride), fps: Number(root.dataset.fps) };
    this.film = new Film(this.find("video"), timing, (tick) => this.show(tick));
  }

  show(tick) {
    const progress = tick / this.ticks;
    const index = this.phases.findIndex((phase) => tick < Number(phase.dataset.end));
    const phase = this.phases.at(index);
    const { caption } = phase.dataset;
    this.root.dataset.tick = tick;
    this.slider.value = tick;
    this.slider.setAttribute("aria-valuetext", `tick ${tick}, phase ${caption}`);
    for (const cursor of this.root.querySelectorAll(".cursor")) {
      cursor.style.setProperty("--progress", progress);
    }
    for (const each of this.phases) each.classList.toggle("now", each === phase);
    this.find(".play").textContent = this.film.isPlaying ? "Pause" : "Play";
    this.find(".tick").textContent = `tick ${thousands(tick)}`;
    this.find(".caption").textContent = caption;
    this.trace.moveTo(tick);
    this.moveStages(tick / this.film.stride);
    this.diagram?.show(tick, this.means.samples, this.means.dials[tick / this.film.stride]);
  }

  seek(wanted) {
    const { stride } = this.film;
    const tick = Math.min(Math.max(Math.ceil(wanted / stride) * stride, 0), this.slider.max);
    this.#hasMoved = true;
    this.find(".film-problem").textContent = "";
    this.film.seek(tick).catch((error) => this.complain(error));
    this.film.pause();
    this.show(tick);
  }

  toggle() {
    if (this.film.isPlaying) return this.film.pause();
    this.find(".film-problem").textContent = "";
    // The poster is a frame from mid-story, but a first play should tell it from the start.
    if (!this.#hasMoved || this.slider.value === this.slider.max) this.seek(0);
    this.film.play().catch((error) => this.complain(error));
  }

  complain(error) {
    this.find(".film-problem").textContent = `The film could not load: ${error.message}.`;
  }
}

function scrubOnDrag(strip, recording) {
  const scrub = (event) => {
    const { left, width } = strip.getBoundingClientRect();
    recording.seek(((event.clientX - left) / width) * recording.ticks);
  };
  strip.addEventListener("click", scrub);
  strip.addEventListener("pointermove", (event) => {
    if (event.buttons && event.pointerType === "mouse") scrub(event);
  });
}

export async function mount(root) {
  const recording = new Recording(root, root.dataset.means && (await loadJson(root.dataset.means)));
  const pointer = recording.find(".pointer");
  recording.find(".play").addEventListener("click", () => recording.toggle());
  recording.slider.addEventListener("input", () => recording.seek(Number(recording.slider.value)));
  root.addEventListener("seek", ({ detail }) => recording.seek(detail));
  for (const button of root.querySelectorAll("[data-seek]")) {
    button.addEventListener("click", () => recording.seek(Number(button.dataset.seek)));
  }
  for (const strip of root.querySelectorAll(".strip")) scrubOnDrag(strip, recording);
  new IntersectionObserver((entries) => {
    if (!entries.at(-1).isIntersecting) recording.film.pause();
  }).observe(root);

  root.addEventListener("pointerover", (event) => {
    const port = portOf(event) ?? pinnedPort();
    if (port) point(port);
  });
  pointer.addEventListener("change", () => pin(pointer.value));
  recording.show(Number(root.dataset.tick));
  return onPoint((option) => recording.trace.show(option));
}
