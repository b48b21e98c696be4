// Scores a dragged forecast against a real ensemble, as it moves.

import { create } from "../dom.js";
import { decimals } from "../format.js";
import { loadJson } from "../load.js";
import { ForecastPad } from "../scoring/forecast-pad.js";
import { clamp, fromAnswer, publicRange, score } from "../scoring/score.js";

export async function mount(element) {
  const questions = await loadJson(element.dataset.src);
  const part = (name) => element.querySelector(`[data-part="${name}"]`);
  let question = questions[0];

  function rescore() {
    const { contract, draws, scale } = question;
    const result = score(fromAnswer(pad.answer, publicRange(contract)), draws, scale);
    for (const [name, value] of Object.entries({ ...result, scale })) {
      part(name).textContent = decimals(value, name === "skill" ? 2 : 3);
    }
    part("meter").style.setProperty("--skill", clamp(result.skill, [-3, 1]));
    part("meter").classList.toggle("negative", result.skill < 0);
  }

  function showForecast(bumps) {
    pad.show({ range: question.range, bumps, outcomes: question.draws });
    rescore();
  }

  function showQuestion(chosen) {
    question = chosen;
    offer(part("forecasts"), Object.entries(question.forecasts), showForecast);
  }

  const pad = new ForecastPad(part("pad"), {
    range: question.range,
    onChange() {
      press(part("forecasts"), null);
      rescore();
    },
  });
  const byName = questions.map((each) => [each.name, each]);
  offer(part("questions"), byName, showQuestion);
}

/** Fills `group` with a button for each `[name, value]`, and chooses the first. */
function offer(group, options, choose) {
  const buttons = options.map(([name, value]) => {
    const button = create("button", { type: "button", className: "button" }, name);
    button.addEventListener("click", () => {
      press(group, button);
      choose(value);
    });
    return button;
  });
  group.replaceChildren(group.firstElementChild, ...buttons);
  buttons[0].click();
}

function press(group, pressed) {
  for (const button of group.querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button === pressed);
  }
}
