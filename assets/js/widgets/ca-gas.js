// The CA Gas game: joins the episode to the board, the read-outs and the settings panel.

import { Board } from "../life/board.js";
import { shown } from "../life/canvas.js";
import { drawCurve } from "../life/curve.js";
import { Episode } from "../life/episode.js";
import { figures, flipsLeft, isDone, keyOf, observation } from "../life/rules.js";
import { connectSettings } from "../life/settings.js";
import { loadJson } from "../load.js";
import { SavedProgress } from "../progress.js";
import { onThemeChange } from "../theme.js";

const KEYS = { enter: "step", p: "run", u: "undo", "+": "closer", "=": "closer", "-": "farther" };
const FRAME_MS = 40;
const RESTARTING = ["grid_size", "num_generations", "max_flips_per_turn", "start", "seed"];

export async function mount(element) {
  new Game(element, await loadJson(element.dataset.src));
}

class Game {
  constructor(element, { patterns, filmed }) {
    const part = (name) => element.querySelector(`[data-part="${name}"]`);
    Object.assign(this, { part, patterns, filmed, timer: null });
    this.board = new Board(part("board"), {
      onFlip: (x, y) => this.flip(x, y),
      onCursor: (x, y) => this.say(`Cell (${x}, ${y}) is ${this.condition(x, y)}.`),
    });
    const saved = new SavedProgress("ca-gas 1");
    const { settings, moves = [], ended = [] } = saved.recall() ?? {};
    /** The `settings` and `moves` of each game that a restart ended, for Undo. */
    this.ended = ended;
    this.enter = connectSettings(part("settings"), settings, (...given) =>
      this.configure(...given),
    );
    this.episode.repeat(moves);
    this.report();
    saved.keepOnLeaving(() => ({ settings: this.settings, moves: this.episode.moves, ended }));
    this.connectControls();
    onThemeChange(() => this.draw());
    new ResizeObserver(() => this.draw()).observe(part("board"));
    new IntersectionObserver((entries) => {
      if (!entries.at(-1).isIntersecting) this.setRunning(false);
    }).observe(element);
  }

  connectControls() {
    const actions = {
      step: () => this.advance(1),
      run: () => this.setRunning(!this.timer),
      undo: () => this.undo(),
      restart: () => this.restart(),
      closer: () => this.board.zoom(1.5),
      farther: () => this.board.zoom(1 / 1.5),
      follow: () => this.board.follow(),
      foresee: () => this.draw(),
    };
    for (const [name, act] of Object.entries(actions))
      this.part(name).addEventListener("click", act);
    this.part("speed").addEventListener("change", () => this.setRunning(Boolean(this.timer)));
    this.part("text").addEventListener("toggle", () => this.draw());
    this.part("board").addEventListener("keydown", (event) => {
      const act = actions[KEYS[event.key.toLowerCase()]];
      if (!act || event.altKey || event.ctrlKey || event.metaKey) return;
      act();
    });
  }

  /** A new formula scores the same episode afresh. Any other change begins a new one. */
  configure(settings, rewardOf) {
    const isNew = RESTARTING.some((name) => settings[name] !== this.settings?.[name]);
    Object.assign(this, { settings, rewardOf });
    for (const [name, values] of Object.entries(this.filmed)) {
      this.part(`filmed-${name}`).textContent = shown(rewardOf(values));
    }
    if (isNew) return this.restart();
    this.report();
  }

  restart() {
    const { state, moves = [] } = this.episode ?? {};
    if (moves.length) this.ended.push({ settings: state.settings, moves });
    this.episode = new Episode(this.settings, this.patterns);
    this.setRunning(false);
    this.report();
    if (moves.length) this.say("A new game. Undo brings back the last one.");
    this.board.follow();
  }

  flip(x, y) {
    const reason = this.episode.flip(x, y);
    this.draw();
    this.say(reason ? `Refused: ${reason}.` : `Cell (${x}, ${y}) is now ${this.condition(x, y)}.`);
  }

  advance(generations) {
    for (let done = 0; done < generations; done++) this.episode.step();
    if (isDone(this.episode.state)) this.setRunning(false);
    this.report();
  }

  undo() {
    if (this.episode.moves.length) this.episode.undo();
    else if (this.ended.length) this.bringBack(this.ended.pop());
    this.setRunning(false);
    this.report();
  }

  bringBack({ settings, moves }) {
    this.enter({ ...settings, reward_formula: this.settings.reward_formula });
    this.episode.repeat(moves);
    this.board.follow();
  }

  setRunning(wanted) {
    const wasRunning = Boolean(this.timer);
    clearInterval(this.timer);
    const perSecond = Number(this.part("speed").value);
    const batch = Math.ceil((perSecond * FRAME_MS) / 1000);
    const tick = () => document.hidden || this.advance(batch);
    const runs = wanted && !isDone(this.episode.state);
    this.timer = runs ? setInterval(tick, (1000 * batch) / perSecond) : null;
    this.part("run").setAttribute("aria-pressed", runs);
    if (runs !== wasRunning) this.report();
  }

  condition(x, y) {
    return this.episode.state.alive.has(keyOf(x, y)) ? "alive" : "dead";
  }

  say(words) {
    this.part("status").textContent = words;
  }

  report() {
    this.draw();
    const { state } = this.episode;
    const stage = isDone(state) ? "The episode is over" : `Generation ${state.generation}`;
    // The status line is read aloud, so it stays still while the game runs.
    const words = this.timer ? "Running." : `${stage}. Reward: ${this.part("reward").textContent}.`;
    if (words !== this.part("status").textContent) this.say(words);
  }

  draw() {
    const { state, record, earlier, moves } = this.episode;
    const values = figures(state);
    const { changes, area, population } = values;
    const counts = { changes, area, population, "flips-left": flipsLeft(state) };
    for (const [name, count] of Object.entries(counts)) this.part(name).textContent = shown(count);
    const length = state.settings.num_generations;
    this.part("generation").textContent = `${shown(state.generation)} / ${shown(length)}`;
    this.part("reward").textContent = this.part("yours").textContent = shown(this.rewardOf(values));
    this.part("step").disabled = this.part("run").disabled = isDone(state);
    this.part("undo").disabled = !(moves.length ? earlier : this.ended).length;
    if (this.part("text").open) this.part("observation").textContent = observation(state);
    this.board.draw(state, this.part("foresee").checked && !this.timer);
    drawCurve(this.part("curve"), record.map(this.rewardOf), length);
  }
}
