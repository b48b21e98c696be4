// The blind challenge: experiment, forecast, and then the score and the god view.

import { partsOf, write } from "../dom.js";
import { decimals, thousands } from "../format.js";
import { Notebook } from "../live/challenge/notebook.js";
import { Question } from "../live/challenge/question.js";
import { LiveWorld } from "../live/live-world.js";
import { moves } from "../live/program.js";
import { loadJson } from "../load.js";
import { SavedProgress } from "../progress.js";
import { prefersStillness } from "../theme.js";

const REDO_TICKS = 500;
const FREE_PLAY = "The dials are free now: press Play and try them.";

export async function mount(root) {
  const [world, task] = await Promise.all([root.dataset.src, root.dataset.questions].map(loadJson));
  await new Challenge(root, world, task).begin();
}

class Challenge {
  #phase = "exploring";
  /** The program run from each start, once the world has closed. */
  #experiments = null;

  constructor(root, world, task) {
    this.root = root;
    this.task = task;
    this.parts = partsOf(root);
    this.progress = new SavedProgress(`challenge 1 ${world.id} ${world.laws}`);
    this.saved = this.progress.recall();
    this.live = new LiveWorld(this.parts.lab, world, {
      capacity: Math.max(task.budget, 2 * world.span),
    });
    this.live.allowance = () => (this.#phase === "finished" ? Infinity : this.#left);
    this.notebook = new Notebook(this.parts.notebook, world, this.live.run);
    this.questions = [...root.querySelectorAll("[data-question]")].map(
      (card, at) =>
        new Question(card, task.questions[at], {
          dials: world.dials,
          bumps: this.saved?.bumps[at],
        }),
    );
  }

  async begin() {
    await this.live.load();
    const { phase = "exploring", experiments = [] } = this.saved ?? {};
    if (phase === "finished") {
      this.#experiments = experiments;
      this.#finish();
    } else {
      await this.#redo(experiments);
      if (phase === "answering") this.#close();
      else this.#enter("exploring");
    }
    this.live.addEventListener("draw", () => this.#phase === "exploring" && this.#showBudget());
    this.#listen();
    await this.live.redraw();
  }

  get #left() {
    const { ticks, logs } = this.live.run;
    return this.task.budget - ticks - this.task.resetCost * (logs.length - 1);
  }

  get #programs() {
    return this.#experiments ?? this.live.run.logs.map((log) => log.program);
  }

  #listen() {
    const { fresh, ready, confirm, replay, again } = this.parts;
    fresh.addEventListener("click", () => this.#startAfresh());
    ready.addEventListener("click", () => {
      this.live.pacer.pause();
      confirm.returnValue = "";
      confirm.showModal();
    });
    confirm.addEventListener("close", () => confirm.returnValue && this.#close());
    replay.addEventListener("click", () => this.#replay());
    for (const [at, { parts }] of this.questions.entries()) {
      const isLast = at === this.questions.length - 1;
      parts.back.addEventListener("click", () => this.#ask(at - 1));
      parts.next.addEventListener("click", () => (isLast ? this.#finish() : this.#ask(at + 1)));
      parts.watch.addEventListener("click", () => this.#watch(at));
    }
    this.progress.keepOnLeaving(() => ({
      phase: this.#phase,
      experiments: this.#programs,
      bumps: this.questions.map(({ pad }) => pad.bumps),
    }));
    again.addEventListener("click", () => {
      this.progress.forget();
      location.reload();
    });
  }

  /** A run is a function of its start and its dials, so the readings need not be stored. */
  async #redo(experiments) {
    const { live } = this;
    if (!experiments.flat().length && experiments.length < 2) return;
    live.say("Repeating your experiments so far…");
    for (const [at, program] of experiments.entries()) {
      if (at) await live.run.nextStart();
      const all = [...moves(program)];
      for (let first = 0; first < all.length; first += REDO_TICKS) {
        await Promise.all([
          live.run.advance(all.slice(first, first + REDO_TICKS), null),
          live.redraw(),
        ]);
      }
    }
    live.say("Your experiments so far are kept. Press Play to carry on.");
  }

  #showBudget() {
    const { left, budget, fresh } = this.parts;
    write(left, thousands(this.#left));
    budget.value = this.#left;
    fresh.disabled = this.#left < this.task.resetCost;
    if (this.#left > 0) return;
    this.live.pacer.pause();
    this.live.say("The budget is spent. It is time for the questions.");
  }

  async #startAfresh() {
    const { live, task } = this;
    if (this.#left < task.resetCost) return;
    live.controls.clear();
    live.say(`A fresh start under the same laws, for ${task.resetCost} ticks.`);
    await Promise.all([live.run.nextStart(), live.redraw()]).catch((error) => live.fail(error));
  }

  #enter(phase) {
    const { lab, answers, verdict, god } = this.parts;
    this.#phase = phase;
    this.root.dataset.phase = phase;
    for (const part of this.root.querySelectorAll("[data-during]")) {
      part.hidden = !part.dataset.during.includes(phase);
    }
    for (const step of this.root.querySelectorAll("[data-step]")) {
      step.ariaCurrent = step.dataset.step === phase ? "step" : null;
    }
    lab.hidden = phase === "answering";
    answers.hidden = phase === "exploring";
    verdict.hidden = phase !== "finished";
    god.hidden = phase !== "finished";
  }

  #close() {
    this.#experiments = this.#programs;
    this.#enter("answering");
    this.#ask(0);
  }

  #ask(number) {
    for (const [at, { root }] of this.questions.entries()) root.hidden = at !== number;
    this.notebook.open(this.questions[number].contract);
    this.#turnTo(this.questions[number].parts.heading);
  }

  #finish() {
    this.#enter("finished");
    for (const { root } of this.questions) root.hidden = false;
    const skills = this.questions.map((question) => question.grade());
    this.parts.score.textContent = decimals(skills.reduce((a, b) => a + b) / skills.length);
    this.#turnTo(this.parts.total);
    this.#replay();
    if (prefersStillness()) this.live.pacer.pause();
  }

  #replay() {
    const count = this.#experiments.length;
    const phases = this.#experiments.map((program, at) => ({
      caption: `Your experiments, from above${count > 1 ? `: start ${at + 1} of ${count}` : ""}.`,
      program,
      fresh: at > 0,
    }));
    this.live.perform(phases, `That is all that you did. ${FREE_PLAY}`);
  }

  #watch(number) {
    const { program, channel } = this.questions[number].contract;
    const caption = `The program of question ${number + 1}, from one start.`;
    this.live.chart.gauge = channel;
    this.live.lattice.pointAt(channel);
    this.live.perform([{ caption, program }], `That was question ${number + 1}. ${FREE_PLAY}`);
    this.#turnTo(this.parts.play);
  }

  #turnTo(element) {
    element.focus({ preventScroll: true });
    if (this.root.getBoundingClientRect().top < 0) this.root.scrollIntoView();
  }
}
