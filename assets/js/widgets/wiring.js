// The wiring diagram, whose ports light up with those of the film.

import { point, watchPointer } from "../recording/pointing.js";

export function mount(root) {
  watchPointer(root);
  point(document.querySelector(".pointer").value);
}
