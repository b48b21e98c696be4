// The panel that edits the settings, and exports them as the JSON that `-a` takes.

import { copyText, saveFile } from "../dom.js";
import { rewardFunction } from "./formula.js";

/**
 * Calls `onChange(settings, rewardOf)` now, and whenever the visitor has finished an edit that
 * leaves them valid. While a value is being typed, its valid beginnings are not applied.
 * Returns a function that enters some settings as the visitor would.
 */
export function connectSettings(form, initial, onChange) {
  const part = (name) => form.querySelector(`[data-part="${name}"]`);
  const check = () => {
    const { settings, problems } = read(form);
    part("problem").textContent = problems.join(" ");
    part("copy").disabled = part("save").disabled = problems.length > 0;
    part("copied").textContent = "";
    return problems.length ? null : settings;
  };
  const update = () => {
    const settings = check();
    if (!settings) return;
    part("json").textContent = JSON.stringify(settings);
    onChange(settings, rewardFunction(settings.reward_formula));
  };
  const enter = (settings) => {
    for (const [name, value] of Object.entries(settings)) form.elements[name].value = value;
    update();
  };
  form.addEventListener("input", check);
  form.addEventListener("change", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  part("defaults").addEventListener("click", () => {
    form.reset();
    update();
  });
  part("copy").addEventListener("click", () => copy(part("json"), part("copied")));
  part("save").addEventListener("click", () =>
    saveFile("ca-gas.json", `${part("json").textContent}\n`),
  );
  enter(initial ?? {});
  return enter;
}

function read(form) {
  const settings = {};
  const problems = [];
  for (const field of form.querySelectorAll("[name]")) {
    settings[field.name] = field.type === "number" ? field.valueAsNumber : field.value;
    const problem = problemWith(field);
    field.setAttribute("aria-invalid", Boolean(problem));
    if (problem) problems.push(`${field.name}: ${problem}`);
  }
  return { settings, problems };
}

function problemWith(field) {
  if (field.type === "number" && !(field.validity.valid && Number.isInteger(field.valueAsNumber))) {
    const [low, high] = [field.min, field.max].map((end) => Number(end).toLocaleString("en-US"));
    return `It must be a whole number from ${low} to ${high}.`;
  }
  try {
    if (field.name === "reward_formula") rewardFunction(field.value);
  } catch (error) {
    return error.message;
  }
}

async function copy(source, status) {
  const isCopied = await copyText(source.textContent);
  if (!isCopied) getSelection().selectAllChildren(source);
  status.textContent = isCopied ? "Copied." : "The browser would not copy it, so it is selected.";
}
