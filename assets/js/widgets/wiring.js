// The wiring diagram, whose ports light up with those of the film. A click keeps one lit.

import { onPoint, pin, pinnedPort, point, portOf } from "../recording/pointing.js";
import { Trace } from "../recording/trace.js";

const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

export function mount(root) {
  const trace = new Trace(root);
  root.addEventListener("pointerover", (event) => {
    if (portOf(event) && !pinnedPort()) point(portOf(event));
  });
  root.addEventListener("click", (event) => {
    if (portOf(event)) pin(portOf(event) === pinnedPort() ? undefined : portOf(event));
  });
  for (const group of root.querySelectorAll(".map, .footprints, .chips")) walkByArrows(group);
  return onPoint((option) => trace.show(option));
}

/** The group is one stop for Tab, and the arrow keys go from port to port within it. */
function walkByArrows(group) {
  const ports = [...group.querySelectorAll("[aria-pressed]")];
  const moveStop = (to) => {
    for (const port of ports) port.tabIndex = port === to ? 0 : -1;
  };
  moveStop(ports[0]);
  group.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (!step && !["Enter", " ", "Escape"].includes(event.key)) return;
    event.preventDefault();
    const next = ports.at((ports.indexOf(event.target) + (step ?? 0)) % ports.length);
    moveStop(next);
    next.focus();
    pin(event.key === "Escape" ? undefined : next.dataset.port);
  });
}
