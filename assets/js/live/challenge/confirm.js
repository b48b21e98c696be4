// A question that the visitor must answer before a step with no way back.

import { partsOf } from "../../dom.js";

/** Promises whether the visitor chose `yes`. The focus starts on `no`. */
export function confirm(dialog, { title, text, yes, no }) {
  const parts = partsOf(dialog);
  for (const [name, words] of Object.entries({ title, text, yes, no })) {
    parts[name].textContent = words;
  }
  dialog.ariaLabel = title;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
