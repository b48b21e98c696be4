// Packs a world into the tables of live/simulation.js, as physim/engine/backends/machine.py does.

import { patch, sum } from "./geometry.js";
import { LANES } from "./grid.js";
import { rounded } from "./wiring.js";

export function lawsOf({ plan, grid, wiring, preset }, parameters, layout) {
  const footprints = wiring.dials.map(({ drive, footprint }) =>
    drive ? [[plan.inputs.indexOf(drive), footprint]] : [],
  );
  const ticks = (name) => (key) => [key, parameters.get(`${name}.${key}`)];
  const timing = { settle: preset.settle, substeps: preset.equations.substeps, rules: plan.rules };
  return {
    side: grid.side,
    stride: grid.stride,
    lanes: LANES,
    origins: plan.planes.map((_, plane) => grid.offset(plane)),
    timing: plan.moments.length ? timing : null,
    dials: wiring.dials.length,
    inputs: grid.stack(plan.inputs.map((name) => layout.maps.get(name))),
    driveSize: plan.drives.length * grid.planeSize,
    scalarNames: plan.scalars,
    scalars: Float32Array.from(plan.scalars, (name) => parameters.get(name) ?? 0),
    footprints: grid.patches(footprints),
    devices: wiring.devices,
    clocks: plan.clocks.map((name) => Object.fromEntries(["period", "width"].map(ticks(name)))),
    ...packGauges(plan, grid, wiring),
    ...packMeans(plan, grid, layout),
  };
}

function packGauges(plan, grid, wiring) {
  const probes = [];
  const gauges = wiring.gauges.map((gauge, number) => {
    const device = wiring.devices.findIndex((each) => each.gauge === number);
    const { kind = "fixed", travel } = wiring.devices[device] ?? {};
    const [probe, stops] = [
      probes.length,
      travel ? Math.max(1, rounded(Math.hypot(...travel))) : 0,
    ];
    for (let stop = 0; stop <= stops; stop++) {
      const centre = gauge.centre.map((at, axis) => at + (stop && (stop / stops) * travel[axis]));
      const cells = patch(grid.side, centre, gauge.radius);
      const sensed = gauge.isDead ? [] : Object.entries(gauge.mixture);
      const weighed = (weight) => cells.map((cell) => weight * (gauge.gain * cell));
      probes.push(sensed.map(([name, weight]) => [plan.fields.indexOf(name), weighed(weight)]));
    }
    return { offset: gauge.offset, noise: gauge.noise, probe, stops, kind, device };
  });
  return { gauges, probes: grid.patches(probes) };
}

function packMeans(plan, grid, { regions }) {
  const [weights, cells] = [[], []];
  for (const mean of plan.means) {
    const [field, scope] = mean.split(" ");
    const groups = scope === "region" ? regions : regions.map(() => 0);
    for (const group of new Set(groups)) {
      const members = groups.map((own) => own === group);
      const count = sum(members);
      weights.push([[plan.planes.indexOf(field), members.map((member) => member / count)]]);
      cells.push([[plan.inputs.indexOf(mean), members]]);
    }
  }
  return { meanWeights: grid.patches(weights), meanCells: grid.patches(cells) };
}
