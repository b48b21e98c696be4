// Finding and making elements, and handing text to the visitor.

/** The elements under `root` that have a data-part, by that name. */
export const partsOf = (root) =>
  Object.fromEntries([...root.querySelectorAll("[data-part]")].map((e) => [e.dataset.part, e]));

export function create(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

/** Leaves unchanged text alone, which spares the layout and a screen reader's announcements. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Promises whether the browser allowed it. */
export async function copyText(text) {
  const copying = navigator.clipboard?.writeText(text).then(() => true);
  return (await copying?.catch(() => false)) ?? false;
}

export function saveFile(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  create("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
