// The programs that the visitor typed and ran, with what each gave in the measures to be asked.

import { create } from "../../dom.js";
import { decimals } from "../../format.js";
import { measure } from "../measure.js";
import { measureName } from "./wording.js";

export class Trials {
  #tables;
  #run;
  #measures;

  /** Each of `list` has its `text` and `start`, and its `first` and `end` ticks in the records. */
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
  draw(asked) {
    const cell = (tag, name, text) =>
      create(tag, { className: asked && name === measureName(asked) ? "asked" : "" }, text);
    const row = ({ text, start, first, end }) => {
      const cells = this.#measures.map(([name, contract]) => {
        const from = end - contract.window;
        if (from < first) return cell("td", name, "too short");
        const value = measure(contract, this.#run.records.gauges, from, end);
        return cell("td", name, decimals(value, Number.isInteger(value) ? 0 : 2));
      });
      const heads = [text, String(start)].map((words) => create("th", { scope: "row" }, words));
      return create("tr", {}, ...heads, ...cells);
    };
    for (const table of this.#tables) {
      const names = this.#measures.map(([name]) => cell("th", name, name));
      const heads = ["Program", "Start"].map((words) => create("th", {}, words));
      table.tHead.replaceChildren(create("tr", {}, ...heads, ...names));
      table.tBodies[0].replaceChildren(...this.list.toReversed().map(row));
    }
  }
}
