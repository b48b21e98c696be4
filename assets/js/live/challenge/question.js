// One contract: its program, the forecast that the visitor drags, and then its marks.

import { ForecastPad } from "../../scoring/forecast-pad.js";
import { fromAnswer, publicRange, score } from "../../scoring/score.js";
import { drawHeat } from "../heat.js";
import { moves, ticksOf } from "../program.js";
import { Record } from "../record.js";
import { decimals, partsOf, thousands } from "../words.js";
import { questionOf, stepsOf } from "./wording.js";

export class Question {
  #paper;

  /** `paper` has the `contract`, its `truth` and `scale`, and the `axis` to offer. */
  constructor(root, paper, { dials, bumps }) {
    this.root = root;
    this.parts = partsOf(root);
    this.contract = paper.contract;
    this.#paper = paper;
    this.pad = new ForecastPad(this.parts.pad, { range: paper.axis, bumps });
    this.parts.asked.textContent = questionOf(this.contract);
    for (const textContent of stepsOf(this.contract.program)) {
      this.parts.steps.append(Object.assign(document.createElement("li"), { textContent }));
    }
    this.#drawProgram(dials);
  }

  /** Shows the truth beside the forecast, and returns the skill. */
  grade() {
    const { truth, scale, axis } = this.#paper;
    const forecast = fromAnswer(this.pad.answer, publicRange(this.contract));
    const { crps, floor, skill } = score(forecast, truth, scale);
    this.pad.show({ range: axis, bumps: this.pad.bumps, outcomes: truth, locked: true });
    const [yours, best, usual] = [crps, floor, scale].map((figure) => decimals(figure, 3));
    this.parts.skill.textContent = `skill ${decimals(skill)}`;
    this.parts.marks.textContent = `The dots are ${truth.length} true runs. Skill is 1 − (your CRPS ${yours} − floor ${best}) ÷ scale ${usual}.`;
    return skill;
  }

  #drawProgram(dials) {
    const span = ticksOf(this.contract.program);
    const record = new Record(dials, span);
    for (const move of moves(this.contract.program)) record.append(Float32Array.from(move.dials));
    drawHeat(this.parts.program, record, { first: 0, span });
    this.parts.length.textContent = thousands(span);
    this.parts.window.style.width = `${(100 * this.contract.window) / span}%`;
  }
}
