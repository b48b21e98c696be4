// The end of a challenge: the score, and the mechanisms found and missed.

import { partsOf } from "../../dom.js";
import { decimals } from "../../format.js";

const WINNING_SKILL = 0.5;

const mean = (grades, key) => grades.reduce((sum, grade) => sum + grade[key], 0) / grades.length;

/** `grades` come from each question. */
export function showVerdict(root, grades) {
  const { score, outcome } = partsOf(root);
  const skill = mean(grades, "skill");
  score.textContent = decimals(skill);
  outcome.textContent = skill >= WINNING_SKILL ? "You won." : "Not a win this time.";
  for (const item of root.querySelectorAll("[data-mechanism]")) {
    const status = statusOf(grades.filter((grade) => grade.mechanism === item.dataset.mechanism));
    item.dataset.status = item.querySelector(".badge").textContent = status;
  }
}

/** A vague forecast is nearer to one of two worlds by chance, so it must also have skill. */
function statusOf(grades) {
  if (!grades.length) return "not asked";
  const isAnswered = grades.some((grade) => grade.isAnswered);
  return isAnswered && mean(grades, "lead") > 0 && mean(grades, "skill") > 0 ? "found" : "missed";
}
