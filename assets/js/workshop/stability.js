// Refuses a step that is too long for a field's diffusion, as physim/equations/stability.py does.

import { Evaluator, entryOf, onArrays } from "./evaluation.js";
import { Mistake } from "./mistake.js";

const SPECTRAL_RADIUS = { 5: 8, 9: 16 / 3 };

export function checkStep(system, { stableDecay, limits }) {
  const { dt, dx, stencil, method, substeps } = system.stepping;
  if (method === "map") return;
  const fields = Object.entries(system.preset.fields).map(([name, field]) => {
    const diffusion = largestDiffusion(system, name);
    const decay = (diffusion * SPECTRAL_RADIUS[stencil]) / dx ** 2 / field.substeps;
    return { name, diffusion, stiffness: dt * decay, own: field.substeps };
  });
  const { name, diffusion, stiffness } = fields.reduce((a, b) =>
    b.stiffness > a.stiffness ? b : a,
  );
  if (stiffness <= stableDecay[method] * (1 + 1e-9)) return;
  const power = 10 ** Math.floor(Math.log10(stiffness));
  const split = [1, 2, 4, 5, 8, 10]
    .map((digit) => digit * power)
    .find((n) => n >= stiffness - 1e-3);
  const most = Math.floor(limits.sweeps / Math.max(...fields.map(({ own }) => own)));
  throw new Mistake(
    "equations.dt",
    `${dt} is unstable for fields.${name}.rate, which diffuses at up to ` +
      `${Number(diffusion.toPrecision(4))}. Set equations.dt = ${Number((dt / split).toPrecision(10))} ` +
      `and equations.substeps = ${Math.min(substeps * split, most)}` +
      (substeps * split > most ? " (a shorter tick)" : ""),
  );
}

function largestDiffusion(system, field) {
  const { parameters, regions } = system.preset;
  const rate = system.rates.get(field);
  if (!system.reached(rate).some(([, node]) => node.call === "laplacian")) return 0;
  const read = system.reads(rate);
  const spans = [...Object.entries(parameters), ...Object.entries(regions.constants)]
    .filter(([name]) => read.has(name))
    .map(([name, ends]) => [name, Math.min(...ends.flat()), Math.max(...ends.flat())]);

  function slope(level, isHigh) {
    const values = [
      ...[...read].filter((name) => !system.definitions.has(name)).map((name) => [name, level]),
      ...system.numbers,
      ...system.named("mechanism").map((name) => [name, 1]),
      ...spans.map(([name, low, high], at) => [name, isHigh(at) ? high : low]),
      // The second entry raises the field by 1, and a Laplacian is the change that this makes.
      [field, [level, level + 1]],
    ];
    const curved = (name, operands) =>
      name === "laplacian"
        ? entryOf(operands[0], 1) - entryOf(operands[0], 0)
        : onArrays(name, operands);
    const under = (apply) => entryOf(new Evaluator(system, values, apply).of(rate), 0);
    return under(curved) - under(onArrays);
  }

  const lowest = slope(0.37, () => false);
  const raises = spans.map((_, own) => slope(0.37, (at) => at === own) > lowest);
  const [first, second] = [0.37, 0.61].map((level) => slope(level, (at) => raises[at]));
  return Math.abs(first - second) < 1e-6 * first ? first : 0;
}
