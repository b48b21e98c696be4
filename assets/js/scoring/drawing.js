// The picture behind a forecast's handles: an axis, bumps above it and outcomes below it.

import { decimals, roundStep } from "../format.js";
import { profile } from "./bumps.js";

export const AXIS_Y = 132;
export const MARGIN = 18;
const TALLEST = 96;
const DOT = 7;
const DOTS_TOP = AXIS_Y + 30;
const DOT_ROWS = 12;

export const peakY = (bump) => AXIS_Y - TALLEST * (0.3 + 0.7 * bump.share);

/** A value with as many decimals as tell apart a hundredth of the range. */
export function formatted(value, [low, high]) {
  const places = Math.max(0, Math.ceil(-Math.log10((high - low) / 100)));
  return decimals(value, Math.min(places, 6));
}

/** Redraws `svg`. `scale` has the `range` on show, the `width` in pixels and `x(value)`. */
export function draw(svg, scale, bumps, outcomes) {
  const height = outcomes.length ? DOTS_TOP + DOT * DOT_ROWS : DOTS_TOP - 4;
  const second = Math.round(100 * (bumps[1]?.share ?? 0));
  const percents = [100 - second, second];
  svg.setAttribute("width", scale.width);
  svg.setAttribute("height", height);
  svg.replaceChildren(
    ...axis(scale),
    ...bumps.flatMap((bump, at) => bell(scale, bump, bumps.length > 1 ? `${percents[at]}%` : "")),
    ...dots(scale, outcomes),
  );
}

function shape(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

function axis({ range: [low, high], width, x }) {
  const step = roundStep((high - low) / Math.max(2, width / 80));
  const parts = [shape("path", { class: "pad-axis", d: `M${x(low)} ${AXIS_Y}H${x(high)}` })];
  for (let count = Math.ceil(low / step); count * step <= high; count++) {
    const at = x(count * step);
    const label = String(Number((count * step).toPrecision(6))).replace("-", "−");
    parts.push(
      shape("path", { class: "pad-axis", d: `M${at} ${AXIS_Y}v5` }),
      shape("text", { x: at, y: AXIS_Y + 19 }, label),
    );
  }
  return parts;
}

function bell({ range: [low, high], x }, bump, label) {
  const points = [];
  for (let step = -60; step <= 60; step++) {
    const value = Math.min(high, Math.max(low, bump.centre + (step / 20) * bump.spread));
    points.push([x(value), AXIS_Y - (AXIS_Y - peakY(bump)) * profile(bump, value)]);
  }
  const outline = [[points[0][0], AXIS_Y], ...points, [points.at(-1)[0], AXIS_Y]];
  return [
    shape("polygon", { class: "pad-bump", points: outline.join(" ") }),
    shape("text", { x: x(bump.centre), y: peakY(bump) - 16 }, label),
  ];
}

/** Outcomes hang in columns, which overlap their dots if they would grow too long. */
function dots({ x }, outcomes) {
  const columns = new Map();
  for (const outcome of outcomes) {
    const column = Math.round(x(outcome) / DOT);
    columns.set(column, [...(columns.get(column) ?? []), outcome]);
  }
  const longest = Math.max(DOT_ROWS, ...[...columns.values()].map((column) => column.length));
  const pitch = (DOT * DOT_ROWS) / longest;
  return [...columns.values()].flatMap((column) =>
    column.map((outcome, row) =>
      shape("circle", { class: "pad-outcome", cx: x(outcome), cy: DOTS_TOP + pitch * row, r: 3 }),
    ),
  );
}
