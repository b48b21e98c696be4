// One contract: its program, the forecast that the visitor drags, and then its marks.

import { create, partsOf } from "../../dom.js";
import { decimals, thousands } from "../../format.js";
import { formatted } from "../../scoring/drawing.js";
import { ForecastPad } from "../../scoring/forecast-pad.js";
import { fromAnswer, publicRange, score } from "../../scoring/score.js";
import { drawHeat } from "../heat.js";
import { moves, ticksOf } from "../program.js";
import { RingBuffer } from "../ring-buffer.js";
import { questionOf, stepsOf } from "./wording.js";

const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.round(share * (values.length - 1))];

export class Question {
  #question;

  /**
   * `question` has the `contract`, its `truth` and `scale`, and the `axis` to offer. If it tests
   * a `mechanism`, `without` has the draws of the world that lacks it, and `cost` the skill that
   * they lose. `bumps` is a kept forecast.
   */
  constructor(root, question, { dials, bumps }) {
    this.root = root;
    this.parts = partsOf(root);
    this.contract = question.contract;
    this.isAnswered = Boolean(bumps);
    this.#question = question;
    const onChange = () => {
      this.isAnswered = true;
    };
    this.pad = new ForecastPad(this.parts.pad, { range: question.axis, bumps, onChange });
    this.parts.asked.textContent = questionOf(this.contract);
    this.parts.steps.append(...stepsOf(this.contract.program).map((s) => create("li", {}, s)));
    this.#drawProgram(dials);
  }

  /** Shows the truth beside the forecast. Returns the evidence on its mechanism. */
  grade() {
    const { truth, scale, axis, mechanism, without, cost } = this.#question;
    const forecast = fromAnswer(this.pad.answer, publicRange(this.contract));
    const { crps, floor, skill } = score(forecast, truth, scale);
    this.pad.show({ range: axis, bumps: this.pad.bumps, outcomes: truth, locked: true });
    const [yours, best, usual] = [crps, floor, scale].map((figure) => decimals(figure, 3));
    const [low, middle, high] = [0.1, 0.5, 0.9].map((at) => formatted(quantile(truth, at), axis));
    const otherwise = without
      ? ` Without the mechanism that this question tests, it would be about ${formatted(quantile(without, 0.5), axis)}.`
      : "";
    this.parts.skill.textContent = `skill ${decimals(skill)}`;
    this.parts.truth.textContent = `The truth is ${middle}, with 80% of starts from ${low} to ${high}.${otherwise}`;
    this.parts.marks.textContent = `The dots are ${truth.length} true runs. Skill is 1 − (your CRPS ${yours} − floor ${best}) ÷ scale ${usual}.`;
    return { skill, cost, mechanism, answered: this.isAnswered };
  }

  #drawProgram(dials) {
    const span = ticksOf(this.contract.program);
    const record = new RingBuffer(dials, span);
    for (const move of moves(this.contract.program)) record.append(Float32Array.from(move.dials));
    drawHeat(this.parts.program, record, { first: 0, span });
    this.parts.length.textContent = thousands(span);
    this.parts.window.style.width = `${(100 * this.contract.window) / span}%`;
  }
}
