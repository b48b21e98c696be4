// Numbers and elements, as the live widgets show them.

export const thousands = (number) => number.toLocaleString("en");

export const decimals = (number, places = 2) =>
  number
    .toFixed(places)
    .replace(/^-(?=[0.]+$)/, "")
    .replace("-", "−");

/** The elements under `root` that have a data-part, by that name. */
export const partsOf = (root) =>
  Object.fromEntries([...root.querySelectorAll("[data-part]")].map((e) => [e.dataset.part, e]));

/** Leaves unchanged text alone, which spares the layout and a screen reader's announcements. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
