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
  #sample = 0;

  /** `task` has the `budget`, the `resetCost`, the number of `starts`, and `samples`. */
  constructor(parts, live, task, trials) {
    Object.assign(this, { parts, live, task, trials });
    parts.fresh.addEventListener("click", () => this.#startAfresh());
    parts.another.addEventListener("click", () => this.#showSample());
    parts.editor.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#runProgram();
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

  /** A run is a function of its start and its dials, so the readings need not be stored. */
  async redo(programs) {
    const { live } = this;
    if (!programs.flat().length && programs.length < 2) return;
    live.say("Repeating your experiments so far…");
    for (const [at, program] of programs.entries()) {
      if (at) await live.run.nextStart();
      const all = [...moves(program)];
      for (let first = 0; first < all.length; first += REDO_TICKS) {
        const batch = all.slice(first, first + REDO_TICKS);
        await Promise.all([live.run.advance(batch, null), live.redraw()]);
      }
    }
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
    if (this.ticksLeft < task.resetCost + reserved) return false;
    live.release();
    live.say(`A fresh start under the same laws, for ${task.resetCost} ticks.`);
    Promise.all([live.run.nextStart(), live.redraw()]).catch((error) => live.fail(error));
    return true;
  }

  async #runProgram() {
    const { live, parts } = this;
    const isUsed = live.run.log.ticks > 0;
    const program = this.#typedProgram(isUsed ? this.task.resetCost : 0);
    if (!program) return;
    const ticks = ticksOf(program);
    if (isUsed && !(await this.#startAfresh(ticks))) return;
    const [first, start] = [live.run.ticks, ((live.run.logs.length - 1) % this.task.starts) + 1];
    const trial = { text: written(program), start, first, end: first + ticks };
    live.follow([{ caption: "Running your program.", program }], {
      ending: "Done: the table has the result.",
      seconds: PROGRAM_SECONDS,
      onEnd: () => this.trials.add(trial),
    });
    parts.typed.value = trial.text;
  }

  #typedProgram(charge) {
    const { typed, problem } = this.parts;
    problem.textContent = "";
    try {
      const program = parseSteps(typed.value, this.live.world.dials);
      const cost = ticksOf(program) + charge;
      if (cost <= this.ticksLeft) return program;
      problem.textContent = `That costs ${thousands(cost)} ticks, which is more than you have left.`;
    } catch (error) {
      problem.textContent = error.message;
    }
  }
}
