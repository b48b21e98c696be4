// A world's dials, gauges and devices: drawn as physim/schema/wiring.py draws them, or pinned.

import { bump, scatter, sum, wrap } from "./geometry.js";

const SITE_JITTER = 1.5;
const MAX_DRIVE = 1000;
const RESTS = { stage: 0, gain: 0.5, switch: 0.75 };

const signOf = (inverted, rng) => (rng.random() < inverted ? -1 : 1);
const repeated = (sites, times) => sites.flatMap((site) => Array(times).fill(site));
const shuffled = (ports, numbers) => ports.map((_, at) => ports[numbers.indexOf(at)]);
const scaled = (plane, factor) => plane.map((value) => value * factor);
const totalOf = (planes) => planes[0]?.map((_, cell) => sum(planes.map((plane) => plane[cell])));

/** Halves go to the even neighbour, as in Python. */
export const rounded = (x) => (x % 1 === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));

export function pinnedWiring({ instance, side }) {
  const devices = [];
  const dials = instance.dials.map((spec, dial) => {
    const { input: drive, centre, radius, strength, device: kind, gauge, rate } = spec;
    if (!kind) return { drive, centre, footprint: scaled(bump(side, centre, radius), strength) };
    return { device: devices.push({ kind, dial, gauge, rate, rest: RESTS[kind] }) - 1 };
  });
  const gauges = instance.gauges.map(({ senses, ...gauge }) => ({
    ...gauge,
    mixture: senses,
    isDead: !Object.keys(senses).length,
  }));
  return { dials, gauges, devices };
}

export function drawWiring(preset, drives, layout, rng) {
  const { apparatus } = preset;
  const kinds = apparatus.devices.map((k) => (k === "any" ? rng.choice(Object.keys(RESTS)) : k));
  const dials = fieldDials(preset, drives, layout, preset.dials.count - kinds.length, rng);
  const gauges = drawGauges(preset, layout, rng);
  const [dialNumbers, gaugeNumbers] = [preset.dials.count, gauges.length].map((count) =>
    rng.permutation(count),
  );
  const devices = kinds.map((kind, number) => {
    const rate = signOf(preset.dials.inverted, rng) / rng.uniform(apparatus.ticks);
    const dial = dialNumbers[dials.push({ device: number }) - 1];
    const travel = kind === "stage" ? layTrack(gauges[number], preset, layout, number, rng) : null;
    return { kind, dial, gauge: gaugeNumbers[number], rate, rest: RESTS[kind], travel };
  });
  return { dials: shuffled(dials, dialNumbers), gauges: shuffled(gauges, gaugeNumbers), devices };
}

function fieldDials({ dials: spec, side }, drives, layout, count, rng) {
  const dials = Array.from({ length: count }, () => ({}));
  if (!drives.length) return dials;
  const near = spec.placement === "regions" ? count : rounded(spec.near * count);
  const centres = centresOf(side, count, near, repeated(layout.sites, drives.length), rng);
  let shapes = centres.map((centre) => bump(side, centre, rng.uniform(spec.radius)));
  if (spec.placement === "regions") shapes = confined(shapes, layout.regions);
  for (const [first, drive] of drives.entries()) {
    let own = shapes.filter((_, at) => at % drives.length === first);
    if (spec.placement === "tile") {
      const [strength, total] = [rng.uniform(spec.strength), totalOf(own)];
      own = own.map((shape) => shape.map((v, at) => (strength * v) / Math.max(total[at], 1e-12)));
    } else {
      own = own.map((shape) => scaled(shape, rng.uniform(spec.strength)));
    }
    const total = totalOf(own);
    for (const [turn, shape] of own.entries()) {
      const [number, sign] = [first + turn * drives.length, signOf(spec.inverted, rng)];
      const footprint = shape.map((v, at) => (sign * v) / Math.max(1, total[at] / MAX_DRIVE));
      dials[number] = { drive, centre: centres[number], footprint };
    }
  }
  return dials;
}

function confined(shapes, regions) {
  const names = [...new Set(regions)].sort((a, b) => a - b);
  return shapes.map((shape, number) => {
    const members = regions.map((region) => region === names[number % names.length]);
    const inside = shape.map((value, cell) => value * members[cell]);
    const mean = Math.max(sum(inside) / sum(members), 1e-12);
    return inside.map((value) => value / mean);
  });
}

function drawGauges({ gauges: spec, fields, side }, layout, rng) {
  const live = spec.count - spec.dead;
  const mixtures = spec.senses.length ? spec.senses : Object.keys(fields).map((f) => ({ [f]: 1 }));
  const sites = repeated(layout.sites, mixtures.length);
  return centresOf(side, spec.count, rounded(spec.near * live), sites, rng).map((centre, at) => ({
    centre,
    radius: rng.uniform(spec.radius),
    mixture: mixtures[at % mixtures.length],
    gain: signOf(spec.inverted, rng) * rng.uniform(spec.gain),
    offset: rng.uniform(spec.offset),
    noise: rng.uniform(spec.noise),
    isDead: at >= live,
  }));
}

function centresOf(side, count, near, sites, rng) {
  if (!sites.length || !near) return scatter(side, count, rng);
  const missed = (place) => wrap(place + rng.uniform([-SITE_JITTER, SITE_JITTER]), side);
  const first = Array.from({ length: near }, (_, at) => sites[at % sites.length].map(missed));
  return scatter(side, count, rng, first);
}

/** Moves the gauge to the start of its track, and returns the track. */
function layTrack(gauge, { apparatus, side }, { sites }, number, rng) {
  const [angle, length] = [rng.uniform([0, 2 * Math.PI]), rng.uniform(apparatus.travel)];
  const travel = [Math.sin(angle) * length, Math.cos(angle) * length];
  const site = sites.at(-1 - (number % sites.length)) ?? gauge.centre;
  const crossing = rng.uniform([0.3, 0.8]);
  gauge.centre = site.map((place, axis) => wrap(place - crossing * travel[axis], side));
  return travel;
}
