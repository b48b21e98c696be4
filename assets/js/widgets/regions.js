// A mosaic's regions as tabs: the one that is pointed at shows its ties, and its card.

import { loadText } from "../load.js";

const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const SVG = "http://www.w3.org/2000/svg";
const NUMBER_ROOM = 0.034; // Of the side.

const numbers = (text) => text.split(" ").filter(Boolean).map(Number);

export function mount(root) {
  const map = root.querySelector(".region-map");
  const [tabs, ties, cards] = ["[role=tab]", ".region-ties", ".region-card"].map((selector) => [
    ...root.querySelectorAll(selector),
  ]);
  /** The region that the visitor chose, to which pointing returns. */
  let kept;
  const show = (chosen) => {
    for (const [at, tab] of tabs.entries()) {
      tab.setAttribute("aria-selected", at === chosen);
      tab.tabIndex = at === chosen ? 0 : -1;
      ties[at].classList.toggle("chosen", at === chosen);
      cards[at].hidden = at !== chosen;
    }
    if (!ties[chosen].querySelector(".signal")) addArrows(ties, chosen, map.viewBox.baseVal.width);
    return showLaw(cards[chosen].querySelector("[data-law]"));
  };
  for (const [at, tab] of tabs.entries()) {
    // Not pointerenter, which a scroll under a resting pointer fires, and hides the card in use.
    tab.addEventListener("pointermove", () => cards[at].hidden && show(at));
    tab.addEventListener("focus", () => {
      kept = at;
      show(at);
    });
    tab.addEventListener("click", () => tab.focus());
    tab.addEventListener("keydown", (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      tabs.at((at + ARROWS[event.key]) % tabs.length).focus();
    });
  }
  map.addEventListener("pointerleave", () => kept === undefined || show(kept));
  root.addEventListener("altered", () => {
    for (const [at, card] of cards.entries()) {
      tabs[at].classList.toggle("silenced", card.querySelector("[name=silence]").checked);
    }
  });
  // The region with most ties shows best what the map is for.
  const counts = ties.map(
    ({ dataset }) => numbers(dataset.heard).length * (1 + numbers(dataset.sent).length),
  );
  return show(counts.indexOf(Math.max(...counts)));
}

function addArrows(ties, chosen, side) {
  const spotOf = (region) => numbers(ties[region].dataset.spot);
  for (const kind of ["heard", "sent"]) {
    for (const other of numbers(ties[chosen].dataset[kind]).filter((each) => each !== chosen)) {
      const ends = (kind === "heard" ? [other, chosen] : [chosen, other]).map(spotOf);
      for (const curve of curvesBetween(...ends, side)) {
        for (const look of ["casing", `signal ${kind}`]) {
          const path = ties[chosen].appendChild(document.createElementNS(SVG, "path"));
          path.setAttribute("class", look);
          path.setAttribute("d", curve);
        }
      }
    }
  }
}

/** The short way, which may go out through one edge and in through the other, in two pieces. */
function curvesBetween(from, to, side) {
  const [x, y] = to.map((end, axis) => ((end - from[axis] + 1.5 * side) % side) - side / 2);
  const gap = (NUMBER_ROOM * side) / Math.hypot(x, y);
  const curves = [from, [to[0] - x, to[1] - y]].map(([left, top]) => {
    const at = (along, aside = 0) => [left + along * x + aside * y, top + along * y - aside * x];
    return `M${at(gap)}Q${at(0.5, 0.12)} ${at(1 - gap)}`;
  });
  return new Set(curves);
}

/** The charts and equations of all regions together would be most of the page's weight. */
async function showLaw(box) {
  if (box.dataset.asked) return;
  box.dataset.asked = "yes";
  try {
    box.innerHTML = await loadText(box.dataset.law);
  } catch (error) {
    box.textContent = `Its law could not load: ${error.message}.`;
    delete box.dataset.asked;
  }
}
