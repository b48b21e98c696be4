// The programs that the visitor typed and ran, with what each gave in the measures to be asked.

import { create } from "../../dom.js";
import { decimals, thousands } from "../../format.js";
import { measure } from "../measure.js";
import { measureName } from "./wording.js";

export class Trials {
  #tables;
  #run;
  #measures;
  #asked;

  /**
   * Each of `list` has its `text` and `start`, its `first` and `end` ticks in the records, and the
   * ticks that it `ran`, which are fewer if it was cut short.
   */
  constructor(root, run, contracts, list = []) {
    this.list = list;
    this.#tables = root.querySelectorAll(".trials table");
    this.#run = run;
    const named = new Map(contracts.map((contract) => [measureName(contract), contract]));
    // In the order of the gauges, which tells nothing of the questions'.
    this.#measures = [...named].sort(([, a], [, b]) => a.channel - b.channel);
  }

  add(trial) {
    this.list.push(trial);
    this.draw();
  }

  /** Marks the column of the `asked` contract, if there is one. */
  draw(asked = this.#asked) {
    this.#asked = asked;
    const cell = (tag, name, text) =>
      create(tag, { className: asked && name === measureName(asked) ? "asked" : "" }, text);
    const results = ({ first, end, ran }) => {
      if (first + ran < end) {
        const words = `cut short after ${thousands(ran)} of ${thousands(end - first)} ticks`;
        return [create("td", { colSpan: this.#measures.length }, words)];
      }
      return this.#measures.map(([name, contract]) => {
        const from = end - contract.window;
        if (from < first) return cell("td", name, "too short");
        const value = measure(contract, this.#run.records.gauges, from, end);
        return cell("td", name, decimals(value, Number.isInteger(value) ? 0 : 2));
      });
    };
    const row = (trial) => {
      const heads = [trial.text, trial.start].map((words) => create("th", { scope: "row" }, words));
      return create("tr", {}, ...heads, ...results(trial));
    };
    for (const table of this.#tables) {
      const names = this.#measures.map(([name]) => cell("th", name, name));
      const heads = ["Program", "Start"].map((words) => create("th", {}, words));
      table.tHead.replaceChildren(create("tr", {}, ...heads, ...names));
      table.tBodies[0].replaceChildren(...this.list.toReversed().map(row));
    }
  }
}
