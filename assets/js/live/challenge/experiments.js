// The first part of a challenge: experiments within a budget, by hand or from typed programs.

import { write } from "../../dom.js";
import { thousands } from "../../format.js";
import { moves, ticksOf } from "../program.js";
import { parseSteps, written } from "./notation.js";
import { questionOf } from "./wording.js";

const REDO_TICKS = 500;
const PROGRAM_SECONDS = 3;

export class Experiments {
  #isFetching = false;
  #isOpen = false;
  #sample = 0;
  /** Programs that wait for the one before them, or for the replay after a reload. */
  #waiting = [];
  #isRunning = false;
  #trial = null;

  /** `task` has the `budget`, the `resetCost`, the number of `starts`, and `samples`. */
  constructor(parts, live, task, trials) {
    Object.assign(this, { parts, live, task, trials });
    // The second click of a double click would be charged too.
    parts.fresh.addEventListener("click", ({ detail }) => detail > 1 || this.#startAfresh());
    parts.runProgram.addEventListener(
      "click",
      (click) => click.detail > 1 && click.preventDefault(),
    );
    parts.another.addEventListener("click", () => this.#showSample());
    parts.editor.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    parts.typed.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey) return;
      event.preventDefault();
      parts.editor.requestSubmit();
    });
    this.#showSample();
  }

  get ticksLeft() {
    const { ticks, logs } = this.live.run;
    return this.task.budget - ticks - this.task.resetCost * (logs.length - 1);
  }

  /** The trials, with any that is under way as it would be if it stopped now. */
  get trialsSoFar() {
    return [...this.trials.list, ...(this.#trial ? [this.#soFar(this.#trial)] : [])];
  }

  /** Lets programs run, once the earlier `programs`, one for each start, have been repeated. */
  async open(programs) {
    if (programs.flat().length || programs.length > 1) await this.#redo(programs);
    else this.live.invite();
    this.#isOpen = true;
    this.#runWaiting();
  }

  close() {
    this.#isOpen = false;
    this.live.release();
  }

  /** A run is a function of its start and its dials, so the readings need not be stored. */
  async #redo(programs) {
    const { live } = this;
    live.isBusy = true;
    live.say("Repeating your experiments so far…");
    for (const [at, program] of programs.entries()) {
      if (at) await live.run.nextStart();
      const all = [...moves(program)];
      for (let first = 0; first < all.length; first += REDO_TICKS) {
        const batch = all.slice(first, first + REDO_TICKS);
        await Promise.all([live.run.advance(batch, null), live.redraw()]);
      }
    }
    live.isBusy = false;
    live.say("Your experiments so far are kept. Press Play to carry on.");
  }

  showBudget() {
    const { left, budget, fresh } = this.parts;
    write(left, thousands(this.ticksLeft));
    budget.value = this.ticksLeft;
    fresh.disabled = this.ticksLeft < this.task.resetCost;
    if (this.ticksLeft > 0) return;
    this.live.pacer.pause();
    this.live.say("The budget is spent. It is time for the questions.");
  }

  #showSample() {
    const { samples } = this.task;
    const contract = samples[this.#sample++ % samples.length];
    this.parts.typed.value = this.parts.sampleProgram.textContent = written(contract.program);
    this.parts.sample.textContent = questionOf(contract);
    this.live.chart.gauge = contract.channel;
  }

  /** Promises whether it succeeded. Nothing is charged until the start has arrived. */
  async #startAfresh(reserved = 0) {
    const { live, task } = this;
    if (this.#isFetching) return false;
    this.#isFetching = true;
    try {
      await live.run.fetchNextStart();
    } catch {
      live.pacer.pause();
      live.say("The fresh start did not arrive, and cost nothing. Try again.", true);
      return false;
    } finally {
      this.#isFetching = false;
    }
    if (!this.#isOpen || this.ticksLeft < task.resetCost + reserved) return false;
    live.release();
    live.say(`A fresh start under the same laws, for ${task.resetCost} ticks.`);
    Promise.all([live.run.nextStart(), live.redraw()]).catch((error) => live.fail(error));
    return true;
  }

  #submit() {
    const { typed, problem } = this.parts;
    problem.textContent = "";
    try {
      const program = parseSteps(typed.value, this.live.world.dials);
      typed.value = written(program);
      this.#waiting.push(program);
    } catch (error) {
      problem.textContent = error.message;
      return;
    }
    if (this.#trial) this.live.pacer.play();
    this.#runWaiting();
  }

  async #runWaiting() {
    this.#showWaiting();
    if (this.#isRunning) return;
    this.#isRunning = true;
    while (this.#isOpen && this.#waiting.length) {
      const program = this.#waiting.shift();
      this.#showWaiting();
      // A visitor who has taken the dials wants no further program to take them back.
      if (!(await this.#run(program))) this.#waiting = [];
    }
    this.#isRunning = false;
    this.#showWaiting();
  }

  #showWaiting() {
    const count = this.#waiting.length;
    const words = count > 1 ? `${count} programs wait their turn.` : "Your program waits its turn.";
    write(this.parts.waiting, count ? words : "");
  }

  /** Promises whether it ran to its end. Whatever it was charged for gets a row in the table. */
  async #run(program) {
    const { live, task } = this;
    const [ticks, isUsed] = [ticksOf(program), live.run.log.ticks > 0];
    const cost = ticks + (isUsed ? task.resetCost : 0);
    if (cost > this.ticksLeft) {
      const words = `That costs ${thousands(cost)} ticks, which is more than you have left.`;
      write(this.parts.problem, words);
      return false;
    }
    if (isUsed && !(await this.#startAfresh(ticks))) return false;
    const [first, start] = [live.run.ticks, ((live.run.logs.length - 1) % task.starts) + 1];
    this.#trial = { text: written(program), start, first, end: first + ticks };
    await new Promise((onEnd) => {
      const options = {
        ending: "Done: the table has the result.",
        seconds: PROGRAM_SECONDS,
        onEnd,
      };
      live.follow([{ caption: "The dials follow your program.", program }], options);
    });
    this.#trial = this.#soFar(this.#trial);
    // Its last readings may still be on their way.
    await live.redraw();
    const trial = this.#trial;
    this.#trial = null;
    this.trials.add(trial);
    return trial.ran === ticks;
  }

  #soFar(trial) {
    return { ran: this.live.run.ticks - trial.first, ...trial };
  }
}
