// The programs that the visitor typed and ran, with what each gave in the measures to be asked.

import { create } from "../../dom.js";
import { decimals } from "../../format.js";
import { measure } from "../measure.js";
import { measureName } from "./wording.js";

export class Trials {
  #tables;
  #run;
  #measures;

  /** Each of `list` has its `text`, and its `first` and `end` ticks in the run's records. */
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
    const row = ({ text, first, end }) => {
      const cells = this.#measures.map(([name, contract]) => {
        const from = Math.max(first, end - contract.window);
        const value = measure(contract, this.#run.records.gauges, from, end);
        return cell("td", name, decimals(value, Number.isInteger(value) ? 0 : 2));
      });
      return create("tr", {}, create("th", { scope: "row" }, text), ...cells);
    };
    for (const table of this.#tables) {
      const names = this.#measures.map(([name]) => cell("th", name, name));
      table.tHead.replaceChildren(create("tr", {}, create("th", {}, "Program"), ...names));
      table.tBodies[0].replaceChildren(...this.list.toReversed().map(row));
    }
  }
}
