// Fits the markup of a live world, which the page holds for one of each part, to a compiled world.

import { partsOf, write } from "../dom.js";
import { threeFigures } from "../format.js";

const SVG = "http://www.w3.org/2000/svg";
const MARKER_ROOM = 0.07; // Of the side.
/** Replaces an element with a copy for each item. */
function repeat(element, items, fill) {
  const copies = items.map(() => element.cloneNode(true));
  for (const [at, copy] of copies.entries()) fill(copy, items[at], at);
  element.replaceWith(...copies);
}

const upTo = (length, every = 1) =>
  Array.from({ length: Math.ceil(length / every) }, (_, at) => at * every);

export function panelsFor(template, world) {
  const root = template.content.firstElementChild.cloneNode(true);
  nameWorld(root.querySelector("details:has([data-part=download])"), world);
  const [parts, find] = [partsOf(root), (selector) => root.querySelector(selector)];
  parts.screen.width = parts.screen.height = world.side;
  parts.showMe.hidden = !world.story.length;
  parts.view.replaceChildren(...world.views.map((title) => new Option(title)));
  parts.view.hidden = world.views.length === 1;
  parts.gauge.replaceChildren(...upTo(world.gauges).map((n) => new Option(`Gauge ${n}`)));
  parts.gauge.selectedIndex = Math.max(
    0,
    world.patches.findIndex(({ centre }) => centre),
  );
  parts.target.lastElementChild.remove();
  parts.target.append(...upTo(world.dials).map((n) => new Option(`dial ${n}`, n)));
  repeat(find(".colour-bars"), world.views, (bars, title) => {
    bars.firstElementChild.firstChild.textContent = `${title} `;
  });
  repeat(find("input[name=dial]").parentElement, upTo(world.dials), (label, dial) => {
    label.querySelector("b").textContent = dial;
    label.querySelector("input").setAttribute("aria-label", `Dial ${dial}`);
  });
  repeat(find("input[name=mechanism]").parentElement, world.mechanisms, (label, mechanism) => {
    label.title = mechanism.description;
    label.querySelector("span").textContent = mechanism.title;
  });
  if (!world.mechanisms.length) find(".live-apart").remove();
  repeat(find(".live-truths > *"), world.patches, (span, { does }, gauge) => {
    span.dataset.gauge = gauge;
    span.textContent = `Gauge ${gauge} ${does}.`;
  });
  numberRows(find(".of-dials"), world.dials, 2);
  numberRows(find(".of-gauges"), world.gauges, 5);
  placePorts(find(".live-places"), world);
  return root;
}

/** Puts the world's id and seed into the commands and the names of files. */
function nameWorld(root, { id, seed }) {
  const filled = (text) => text.replace(/{(id|seed)}/g, (_, key) => ({ id, seed })[key]);
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) texts.currentNode.data = filled(texts.currentNode.data);
  for (const { dataset } of root.querySelectorAll("[data-file]"))
    dataset.file = filled(dataset.file);
}

function numberRows(strip, count, every) {
  strip.style.setProperty("--rows", count);
  repeat(strip.querySelector(".row-numbers > *"), upTo(count, every), (span, row) => {
    span.style.setProperty("--row", row);
    span.textContent = row;
  });
}

function placePorts(places, { side, patches, centres, signs }) {
  places.setAttribute("viewBox", `0 0 ${side} ${side}`);
  repeat(places.querySelector(".patch"), patches, (group, { centre, radius, device }, gauge) => {
    group.dataset.gauge = gauge;
    if (device) {
      group.classList.add(device.kind);
      group.dataset.device = device.number;
      const [down, right] = device.travel ?? [0, 0];
      group.style.cssText = `--rest: 0; --down: ${down}px; --right: ${right}px`;
    }
    // A patch may reach across the torus's seams.
    const shifts = centre ? [-side, 0, side] : [];
    for (const [down, right] of shifts.flatMap((down) => shifts.map((right) => [down, right]))) {
      const circle = group.appendChild(document.createElementNS(SVG, "circle"));
      const shape = { cx: centre[1] + 0.5 + right, cy: centre[0] + 0.5 + down, r: radius };
      for (const [name, value] of Object.entries(shape)) circle.setAttribute(name, value);
    }
  });
  const taken = [];
  const pushing = upTo(centres.length).filter((dial) => centres[dial]);
  repeat(places.querySelector(".poke"), pushing, (marker, dial) => {
    const [y, x] = freePlace(centres[dial], side, taken);
    Object.assign(marker.dataset, { dial, poke: dial, sign: signs[dial] || 1 });
    marker.setAttribute("transform", `translate(${x} ${y}) scale(${side / 340})`);
    marker.querySelector("title").textContent = `Pulse dial ${dial}`;
    marker.querySelector("text").textContent = dial;
  });
}

/** A marker's place, moved in from the edges and along from those `taken`, so that it can be read. */
function freePlace(centre, side, taken) {
  const room = MARKER_ROOM * side;
  const inside = (place) => Math.min(side - room / 2, Math.max(room / 2, place));
  const [y, first] = centre.map((place) => inside(place + 0.5));
  const isFree = (x) => taken.every(([v, u]) => Math.max(Math.abs(v - y), Math.abs(u - x)) >= room);
  const tries = [0, 1, -1, 2, -2, 3, -3].map((step) => inside(first + step * room));
  taken.push([y, tries.find(isFree) ?? first]);
  return taken.at(-1);
}

/** Labels the colour bars with the scales of the moment. */
export function showScales(root, { plane, low, high, stops }, swing) {
  const label = (bar, ...ends) => {
    for (const [at, end] of [bar.previousSibling, bar.nextSibling].entries()) {
      write(end, threeFigures(ends[at]));
    }
  };
  const bar = root.querySelectorAll(".colour-bars i")[plane];
  bar.style.background = `linear-gradient(to right, ${stops.map((stop) => `rgb(${stop})`)})`;
  label(bar, low, high);
  label(root.querySelector(".of-gauges").previousElementSibling.querySelector("i"), -swing, swing);
}
