// The blind challenge: experiment, forecast, and then the score and the god view.

import { partsOf } from "../dom.js";
import { confirm } from "../live/challenge/confirm.js";
import { Experiments } from "../live/challenge/experiments.js";
import { Notebook } from "../live/challenge/notebook.js";
import { Question } from "../live/challenge/question.js";
import { Trials } from "../live/challenge/trials.js";
import { showVerdict } from "../live/challenge/verdict.js";
import { LiveWorld } from "../live/live-world.js";
import { loadJson } from "../load.js";
import { SavedProgress } from "../progress.js";
import { prefersStillness } from "../theme.js";

const FREE_PLAY = "The dials are free now: press Play and try them.";

export async function mount(root) {
  const [world, task] = await Promise.all([root.dataset.src, root.dataset.questions].map(loadJson));
  await new Challenge(root, world, task).begin();
}

class Challenge {
  #phase = "exploring";
  /** The program run from each start, once the world has closed. */
  #closed = null;
  #asked = 0;

  constructor(root, world, task) {
    this.findingRule = task.findingRule;
    const contracts = task.questions.map((question) => question.contract);
    const ids = contracts.map((contract) => contract.id);
    this.root = root;
    this.parts = partsOf(root);
    this.progress = new SavedProgress(`challenge 2 ${world.id} ${world.laws} ${ids}`);
    this.saved = this.progress.recall();
    this.live = new LiveWorld(this.parts.lab, world, {
      capacity: Math.max(task.budget, 2 * world.span),
    });
    this.trials = new Trials(root, this.live.run, contracts, this.saved?.trials);
    this.experiments = new Experiments(partsOf(this.parts.lab), this.live, task, this.trials);
    if (this.saved?.typed) this.parts.typed.value = this.saved.typed;
    this.live.allowance = () =>
      this.#phase === "finished" ? Infinity : this.experiments.ticksLeft;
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
    const { phase = "exploring", experiments = [], asked = 0 } = this.saved ?? {};
    if (phase === "finished") {
      this.#closed = experiments;
      this.#finish();
    } else {
      await this.experiments.open(experiments);
      this.trials.draw();
      if (phase === "answering") this.#close(asked);
      else this.#enter("exploring");
    }
    this.#listen();
    await this.live.redraw();
  }

  get #programs() {
    return this.#closed ?? this.live.run.logs.map((log) => log.program);
  }

  #listen() {
    const { ready, replay, again } = this.parts;
    this.live.addEventListener("draw", () => {
      if (this.#phase === "exploring") this.experiments.showBudget();
    });
    ready.addEventListener("click", () => this.#offerToClose());
    replay.addEventListener("click", () => this.#replay());
    again.addEventListener("click", () => this.#offerToStartAgain());
    for (const [at, { parts }] of this.questions.entries()) {
      const isLast = at === this.questions.length - 1;
      parts.back.addEventListener("click", () => this.#ask(at - 1));
      parts.next.addEventListener("click", () =>
        isLast ? this.#offerToHandIn() : this.#ask(at + 1),
      );
      parts.watch.addEventListener("click", () => this.#watch(at));
    }
    this.progress.keepOnLeaving(() => ({
      phase: this.#phase,
      experiments: this.#programs,
      trials: this.experiments.trialsSoFar,
      typed: this.parts.typed.value,
      asked: this.#asked,
      bumps: this.questions.map(({ pad, isAnswered }) => (isAnswered ? pad.bumps : null)),
    }));
  }

  async #confirm(title, text, yes, no) {
    const { pacer } = this.live;
    const wasPlaying = pacer.isPlaying;
    pacer.pause();
    const isConfirmed = await confirm(this.parts.dialog, { title, text, yes, no });
    if (wasPlaying && !isConfirmed) pacer.play();
    return isConfirmed;
  }

  async #offerToClose() {
    const text = "You will see the questions, and can run no more experiments.";
    const choices = ["Show the questions", "Keep experimenting"];
    if (await this.#confirm("Close the world?", text, ...choices)) this.#close();
  }

  async #offerToHandIn() {
    const open = this.questions.flatMap(({ isAnswered }, at) => (isAnswered ? [] : [at + 1]));
    const warning = `You have not touched the forecast for question${open.length > 1 ? "s" : ""} ${open.join(", ")}.`;
    const text = open.length ? warning : "You cannot change them afterwards.";
    if (await this.#confirm("Hand in your forecasts?", text, "Hand in", "Not yet")) this.#finish();
  }

  async #offerToStartAgain() {
    const text = "Your experiments and forecasts will be erased.";
    if (!(await this.#confirm("Start again?", text, "Erase them", "Keep them"))) return;
    this.progress.forget();
    location.reload();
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

  #close(asked = 0) {
    this.experiments.close();
    this.#closed = this.#programs;
    this.#enter("answering");
    this.#ask(asked);
  }

  #ask(number) {
    const { contract, parts } = this.questions[number];
    this.#asked = number;
    for (const [at, { root }] of this.questions.entries()) root.hidden = at !== number;
    this.notebook.open(contract);
    this.trials.draw(contract);
    this.#turnTo(parts.heading);
  }

  #finish() {
    this.#enter("finished");
    for (const { root } of this.questions) root.hidden = false;
    showVerdict(
      this.parts.verdict,
      this.questions.map((question) => question.grade()),
      this.findingRule,
    );
    this.#turnTo(this.parts.total);
    this.#replay();
    if (!prefersStillness()) return;
    this.live.pacer.pause();
    this.live.say("Press Play to watch your experiments from above.");
  }

  #replay() {
    const count = this.#closed.length;
    const phases = this.#closed.map((program, at) => ({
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
