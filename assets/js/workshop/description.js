// What the page needs to show a world, as site_builder/live/scene.py gives it for the others.

import { decimals } from "../format.js";
import { ticksOf } from "../live/program.js";
import { sum } from "./geometry.js";

export function describe({ fieldLabel, deviceWords, pace }, world, start) {
  const { preset, wiring } = world;
  const mechanisms = Object.entries(preset.mechanisms).map(([name, mechanism]) => ({
    title: mechanism.title || name,
    description: mechanism.description,
    program: mechanism.program,
    changes: { [name]: 0 },
  }));
  const story = mechanisms.flatMap(({ title, program }) =>
    program ? { caption: title, program } : [],
  );
  const ticks = ticksOf(story.flatMap(({ program }) => program)) || 1000;
  // A function, so that a "$" in a title stays text.
  const label = (symbol, title) =>
    fieldLabel.replace(/{(\w+)}/g, (_, key) => ({ symbol, title })[key]);
  return {
    id: preset.id,
    side: preset.side,
    isPinned: Boolean(preset.instance),
    dials: wiring.dials.length,
    gauges: wiring.gauges.length,
    signs: wiring.dials.map(({ footprint }) => (footprint ? Math.sign(sum(footprint)) : 0)),
    centres: wiring.dials.map(({ centre }) => centre),
    patches: wiring.gauges.map((gauge, number) =>
      describeGauge(wiring, gauge, number, deviceWords),
    ),
    views: Object.entries(preset.fields).map(([name, { title }]) =>
      title && title !== name ? label(name, title) : name,
    ),
    mechanisms,
    story,
    speed: Math.min(Math.max(ticks / pace.seconds, pace.slowest), pace.fastest),
    span: Math.min(100 * Math.ceil(ticks / 100), 5000),
    resting: wiring.gauges.map(
      (gauge) => gauge.offset + (gauge.isDead ? 0 : world.signal(gauge, start.fields)),
    ),
    files: { rule: "", laws: "", starts: [""] },
  };
}

function describeGauge(
  { devices },
  { centre, radius, mixture, gain, isDead },
  number,
  deviceWords,
) {
  if (isDead) return { does: "is dead, and reads noise around a constant" };
  const device = devices.findIndex(({ gauge }) => gauge === number);
  const { kind, dial, travel } = devices[device] ?? {};
  const worked = kind ? `; dial ${dial} ${deviceWords[kind]} it` : "";
  const does = `(ringed) reads ${Object.keys(mixture).join(" and ")}, with gain ${decimals(gain)}`;
  return { centre, radius, does: does + worked, device: kind && { number: device, kind, travel } };
}
