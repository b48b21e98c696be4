// The episode viewer's player: the film, the traces and the agent's calls, all at one tick.

import { Diagram } from "../diagram.js";
import { partsOf, write } from "../dom.js";
import { drawHeatMap, drawLines } from "../episode/plots.js";
import { runawaysOf, scaleOf } from "../episode/scale.js";
import { loadTable, mean } from "../episode/table.js";
import { decimals, thousands } from "../format.js";
import { Film } from "../recording/film.js";
import { colour, onThemeChange } from "../theme.js";

const NARROWEST_VIEW = 40;
const SECONDS_TO_CROSS_VIEW = 8;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Player {
  tick = 0;
  #exact;

  /** `ports` is the overview, which stands in for every tick's readings until they are needed. */
  constructor(root, ports, modes, means) {
    Object.assign(this, { root, ports, modes, parts: partsOf(root) });
    const { ticks, dials, stride, fps, resets } = root.dataset;
    [this.ticks, this.dials] = [Number(ticks), Number(dials)];
    this.view = { start: 0, end: this.ticks, resets: resets.match(/\d+/g)?.map(Number) ?? [] };
    this.experiments = [...root.querySelectorAll(".calls [data-start]")].map((item) => ({
      item,
      start: Number(item.dataset.start),
      end: Number(item.dataset.end),
    }));
    const gauges = ports.columns.slice(this.dials);
    this.means = gauges.map(mean);
    this.runaways = runawaysOf({ ...ports, columns: gauges }, this.experiments);
    // One scale for all gauges, so that a dead one looks dead.
    const swings = gauges
      .map((values) => scaleOf({ ...ports, columns: [values] }, this.runaways, this.view))
      .map(({ low, high }) => high - low);
    this.swing = Math.max(...swings) / 3 || 1;
    this.diagram = Diagram.within(root);
    const sampleAt = (_, row) => [row * means.stride, ...means.columns.map((own) => own[row])];
    this.samples = means && Array.from(means.columns[0], sampleAt);
    const timing = { stride: Number(stride), fps: Number(fps) };
    this.film = new Film(root.querySelector("video"), timing, (tick) =>
      this.show(this.film.isPlaying ? tick : this.tick),
    );
  }

  loadExact() {
    this.#exact ??= loadTable(this.root.dataset.ports).then(
      (ports) => {
        this.ports = { ...ports, isExact: true };
        this.parts.problem.hidden = true;
        this.draw();
      },
      (error) => {
        this.#exact = undefined;
        this.complain("readings", error);
      },
    );
    return this.#exact;
  }

  draw() {
    const { ports, view } = this;
    const some = (table, columns) => ({ stride: table.stride, columns });
    this.parts.clipped.hidden = true;
    for (const plot of this.root.querySelectorAll("[data-plot]")) {
      const canvas = plot.firstElementChild;
      const kind = plot.dataset.plot;
      if (kind === "dials") {
        drawHeatMap(canvas, some(ports, ports.columns.slice(0, this.dials)), view, (x) => x);
      } else if (kind === "gauges") {
        const level = (value, row) => clamp((value - this.means[row]) / this.swing, -1, 1);
        drawHeatMap(canvas, some(ports, ports.columns.slice(this.dials)), view, level);
      } else if (kind === "port") {
        const chosen = ports.columns[this.parts.port.selectedIndex];
        this.#drawLines(canvas, some(ports, [chosen]), [colour("--agent")]);
      } else {
        const columns = plot.dataset.columns.split(" ").map((n) => this.modes.columns[n]);
        const names = columns.map((_, n) => (columns[1] ? `--series-${(n % 8) + 1}` : "--god"));
        const colours = names.map((name) => colour(name));
        this.#drawLines(canvas, some(this.modes, columns), colours);
      }
    }
    write(this.parts.first, thousands(view.start));
    write(this.parts.last, thousands(view.end));
    this.#describe();
  }

  #drawLines(canvas, table, colours) {
    const scale = scaleOf(table, this.runaways, this.view);
    drawLines(canvas, table, this.view, scale, colours);
    if (scale.goesLower || scale.goesHigher) this.parts.clipped.hidden = false;
  }

  /** Shows `width` ticks from `start`, as far as the episode has them. */
  look(start, width) {
    const span = clamp(Math.round(width), Math.min(NARROWEST_VIEW, this.ticks), this.ticks);
    this.view.start = clamp(Math.round(start), 0, this.ticks - span);
    this.view.end = this.view.start + span;
    const { video, stride, fps } = this.film;
    const rate = clamp(span / SECONDS_TO_CROSS_VIEW / (stride * fps), 0.1, 1);
    video.defaultPlaybackRate = video.playbackRate = rate;
    this.draw();
  }

  zoom(factor) {
    const width = (this.view.end - this.view.start) * factor;
    this.look(this.tick - width / 2, width);
  }

  show(tick) {
    const { start, end } = this.view;
    this.tick = tick;
    if (tick < start || tick > end) this.look(tick - (end - start) / 10, end - start);
    else this.#describe();
  }

  seek(wanted) {
    const tick = clamp(Math.round(wanted), 0, this.ticks);
    this.film.seek(tick - (tick % this.film.stride)).catch((error) => this.complain("film", error));
    this.film.pause();
    this.show(tick);
  }

  open(experiment) {
    if (!experiment) return;
    const { start, end } = experiment;
    // Its first frame, since an earlier one may be from before a fresh start.
    this.tick = Math.min(start + this.film.stride - (start % this.film.stride), end);
    this.look(start - (end - start) / 4, 1.5 * (end - start));
    this.seek(this.tick);
  }

  /** The index of the experiment that the present tick belongs to, or -1 before the first. */
  get current() {
    return this.experiments.findLastIndex(({ start }) => start < this.tick);
  }

  toggle() {
    if (this.film.isPlaying) return this.film.pause();
    if (this.tick > this.ticks - this.film.stride) this.seek(0);
    this.film.play().catch((error) => this.complain("film", error));
  }

  complain(what, error) {
    write(this.parts.problem, `The ${what} could not load: ${error.message}.`);
    this.parts.problem.hidden = false;
  }

  #describe() {
    const { parts, tick, view, root, ports } = this;
    const option = parts.port.selectedOptions[0];
    const reading = ports.isExact ? ports.columns[option.index][tick - 1] : undefined;
    root.style.setProperty("--progress", (tick - view.start) / (view.end - view.start));
    parts.slider.value = tick;
    write(parts.tick, `tick ${thousands(tick)}`);
    write(parts.play, this.film.isPlaying ? "Pause" : "Play");
    write(parts.frame, `The frame of tick ${thousands(tick - (tick % this.film.stride))}.`);
    write(parts.reading, reading === undefined ? "" : decimals(reading, root.dataset.decimals));
    write(
      parts.truth,
      `${option.value.replace(/./, (c) => c.toUpperCase())} ${option.dataset.truth}.`,
    );
    for (const shape of root.querySelectorAll("[data-port]")) {
      shape.classList.toggle("lit", shape.dataset.port === option.value);
    }
    const row = clamp(Math.floor((tick - 1) / ports.stride), 0, ports.columns[0].length - 1);
    const dials = ports.columns.slice(0, this.dials).map((own) => (tick ? own[row] : 0));
    this.diagram?.show(tick, this.samples, dials);
    this.#markCall(this.experiments[this.current]);
  }

  #markCall(experiment) {
    const item = experiment && this.tick <= experiment.end ? experiment.item : undefined;
    const marked = this.root.querySelector(".calls .now");
    const words = [...(item?.querySelectorAll("button, .words") ?? [])].map((e) => e.textContent);
    write(this.parts.caption, words.join(": ") || "Press Play, or choose an experiment.");
    if (item === marked) return;
    marked?.classList.remove("now");
    item?.classList.add("now");
    // A list that the visitor is using stays where it is.
    if (item && !item.parentElement.matches(":hover, :focus-within")) {
      item.parentElement.scrollTop = item.offsetTop - item.parentElement.clientHeight / 3;
    }
  }
}

function followPointer(plot, player) {
  const follow = (event) => {
    const { left, top, width, height } = plot.getBoundingClientRect();
    const { start, end } = player.view;
    const { port } = player.parts;
    const rows = { dials: [0, player.dials], gauges: [player.dials, port.length] };
    const [first, last] = rows[plot.dataset.plot] ?? [];
    if (event.type === "click" && last) {
      const row = first + Math.floor(((event.clientY - top) / height) * (last - first));
      port.selectedIndex = clamp(row, first, last - 1);
      player.draw();
    }
    player.seek(start + clamp((event.clientX - left) / width, 0, 1) * (end - start));
  };
  plot.addEventListener("click", follow);
  plot.addEventListener("pointermove", (event) => {
    if (event.buttons && event.pointerType === "mouse") follow(event);
  });
}

export async function mount(root) {
  const { overview, modes, means } = root.dataset;
  const tables = await Promise.all([overview, modes, means].filter(Boolean).map(loadTable));
  const player = new Player(root, ...tables);
  const { parts, experiments } = player;
  const actions = {
    play: () => player.toggle(),
    previous: () => player.open(experiments[Math.max(player.current - 1, 0)]),
    next: () => player.open(experiments[player.current + 1]),
    zoomIn: () => player.zoom(1 / 3),
    zoomOut: () => player.zoom(3),
    whole: () => player.look(0, player.ticks),
  };
  for (const [name, act] of Object.entries(actions)) parts[name].addEventListener("click", act);
  parts.slider.addEventListener("input", () => player.seek(Number(parts.slider.value)));
  parts.port.addEventListener("change", () => player.draw());
  for (const plot of root.querySelectorAll("[data-plot]")) followPointer(plot, player);
  for (const experiment of experiments) {
    experiment.item.querySelector("button").addEventListener("click", () => {
      player.open(experiment);
      if (root.getBoundingClientRect().top < 0) root.scrollIntoView();
    });
  }
  for (const type of ["click", "input"]) root.addEventListener(type, () => player.loadExact());
  new ResizeObserver(() => player.draw()).observe(root.querySelector("[data-plot]"));
  onThemeChange(() => player.draw());
  player.draw();
  if (root.dataset.ports.startsWith("data:")) await player.loadExact();
}
