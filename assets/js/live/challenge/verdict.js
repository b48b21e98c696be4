// The end of a challenge: the score, and the mechanisms found and missed.

import { partsOf } from "../../dom.js";
import { decimals } from "../../format.js";
import { isFound, meanOf } from "../../scoring/finding.js";

const WINNING_SKILL = 0.5;
const STATUS = { true: "found", false: "missed", null: "not tested" };

/** `grades` come from each question, and `rule` says when a mechanism is found. */
export function showVerdict(root, grades, rule) {
  const { score, outcome } = partsOf(root);
  const skill = meanOf(grades, "skill");
  score.textContent = decimals(skill);
  outcome.textContent = skill >= WINNING_SKILL ? "You won." : "Not a win this time.";
  for (const item of root.querySelectorAll("[data-mechanism]")) {
    const own = grades.filter((grade) => grade.mechanism === item.dataset.mechanism);
    const status = STATUS[isFound(rule, own)];
    item.dataset.status = item.querySelector(".badge").textContent = status;
  }
}
