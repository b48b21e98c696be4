// Pointing at a port, such as "gauge 7", lights everything on the page that stands for it.

const listeners = [];
let pointed;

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

export function onPoint(listener) {
  listeners.push(listener);
}

export function watchPointer(root) {
  root.addEventListener("pointerover", ({ target }) => {
    const port = target.closest("[data-port]")?.dataset.port;
    if (port) point(port);
  });
}
