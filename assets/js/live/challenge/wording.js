// A contract in plain words.

import { decimals, thousands } from "../../format.js";

const signed = (setting) => (setting > 0 ? "+" : "") + decimals(setting).replace(/\.?0+$/, "");
const ticks = (count) => `${thousands(count)} tick${count === 1 ? "" : "s"}`;

/** One phrase for each part of a program. */
export function stepsOf(program) {
  return program.map((part) => {
    if (part.repeat) return `${part.repeat} times: ${stepsOf(part.program).join(", then ")}`;
    return `${settingsOf(part) || "rest"} for ${ticks(part.t)}`;
  });
}

/** Dials that do the same are named together, and those at rest are left out. */
function settingsOf({ u, u_start: start = u, u_end: end = u }) {
  const alike = new Map();
  for (const [dial, from] of start.entries()) {
    const to = end[dial];
    const does = from === to ? `at ${signed(to)}` : `from ${signed(from)} to ${signed(to)}`;
    if (from || to) alike.set(does, [...(alike.get(does) ?? []), dial]);
  }
  const named = (dials) =>
    dials.length === start.length
      ? "all dials"
      : `dial${dials.length > 1 ? "s" : ""} ${dials.join(", ")}`;
  return [...alike].map(([does, dials]) => `${named(dials)} ${does}`).join("; ");
}

export function questionOf({ stat, channel, window, threshold }) {
  const [gauge, last] = [`gauge ${channel}`, `the last ${ticks(window)}`];
  const rise = `rise through ${decimals(threshold ?? 0)}`;
  return {
    mean: `What does ${gauge} read, on average, over ${last}?`,
    sd: `What is the standard deviation of ${gauge} over ${last}?`,
    count: `How many times does ${gauge} ${rise} in ${last}?`,
    first_crossing: `How far into ${last} does ${gauge} first ${rise}? Never counts as ${window}.`,
  }[stat];
}

export function measureName({ stat, channel, window, threshold }) {
  const level = decimals(threshold ?? 0);
  const what = { count: `rises through ${level}`, first_crossing: `first rise through ${level}` };
  return `Gauge ${channel}: ${what[stat] ?? stat}, last ${window}`;
}
