// The preset's text, with a mistake marked where it stands.

import { create, partsOf, write } from "../dom.js";
import { placeOf } from "./preset.js";

export class Editor {
  #parts;
  #place = null;

  /** `onEdit()` follows each of the visitor's changes. */
  constructor(root, onEdit) {
    this.#parts = partsOf(root);
    const { source, goTo } = this.#parts;
    source.addEventListener("input", () => {
      this.#mark(null);
      onEdit();
    });
    goTo.addEventListener("click", () => {
      source.focus({ preventScroll: true });
      source.setSelectionRange(...this.#place);
      this.#reveal(0.5);
    });
  }

  get text() {
    return this.#parts.source.value;
  }

  set text(text) {
    this.#parts.source.value = text;
    // The sheet opens at the equations, which follow the preset's prose.
    const first = Math.max(0, text.search(/^\[(definitions|fields)/m));
    this.#mark([first, first + 1]);
    this.#reveal(0.02);
    this.#mark(null);
  }

  say(words, isProblem = false) {
    const { status, source } = this.#parts;
    write(status, words);
    status.classList.toggle("problem", isProblem);
    source.setAttribute("aria-invalid", isProblem);
  }

  showMistake(mistake) {
    this.#mark(placeOf(mistake, this.text));
    this.say(mistake.message, true);
  }

  showCompiled({ side, seed, isPinned }) {
    this.#mark(null);
    const which = isPinned ? "the same for every seed" : `seed ${seed}`;
    this.say(`Compiled: ${side} × ${side} cells, ${which}.`);
  }

  /** A copy of the text lies under the box. It gives the box its height, and holds the mark. */
  #mark(place) {
    const { text } = this;
    const { underlay, goTo } = this.#parts;
    const [start, end] = place ?? [0, 0];
    const marked = place ? create("mark", {}, text.slice(start, end)) : "";
    underlay.replaceChildren(text.slice(0, start), marked, text.slice(end), "\n");
    this.#place = place;
    goTo.hidden = !place;
    write(goTo, `Go to line ${text.slice(0, start).split("\n").length}`);
  }

  /** Scrolls the mark to this share of the way down the sheet. */
  #reveal(share) {
    const { sheet, underlay } = this.#parts;
    sheet.scrollTop = underlay.querySelector("mark").offsetTop - share * sheet.clientHeight;
  }
}
