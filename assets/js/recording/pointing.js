// Pointing at a port, such as "gauge 7", lights everything on the page that stands for it.

const listeners = [];
let pointed;
/** The port that the visitor chose, to which pointing returns. */
let pinned;

export function point(port) {
  if (port === pointed) return;
  pointed = port;
  const option = [...document.querySelectorAll(".pointer option")].find((o) => o.value === port);
  // An apparatus dial has no patch of its own, so it lights the gauge that it works.
  const lit = [port, option.dataset.works];
  for (const element of document.querySelectorAll("[data-port]")) {
    element.classList.toggle("lit", lit.includes(element.dataset.port));
  }
  for (const note of document.querySelectorAll(".truth")) {
    note.textContent = `${port[0].toUpperCase()}${port.slice(1)} ${option.dataset.truth}.`;
  }
  option.selected = true;
  for (const listener of listeners) listener(option);
}

/** With no `port`, lets go of the one that was pinned. */
export function pin(port) {
  pinned = port;
  for (const marker of document.querySelectorAll("[data-port][aria-pressed]")) {
    marker.setAttribute("aria-pressed", marker.dataset.port === port);
  }
  if (port) point(port);
}

export const pinnedPort = () => pinned;

export const portOf = ({ target }) => target.closest("[data-port]")?.dataset.port;

/** Calls `listener(option)` for the port that is pointed at now, and for each later one. */
export function onPoint(listener) {
  const pointer = document.querySelector(".pointer");
  point(pointer.value);
  listeners.push(listener);
  return listener(pointer.selectedOptions[0]);
}
