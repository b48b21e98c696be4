// Refuses a step that is too long for a field's diffusion, as physim/equations/stability.py does.

import { Evaluator, entryOf, onArrays } from "./evaluation.js";
import { Mistake } from "./mistake.js";

const SPECTRAL_RADIUS = { 5: 8, 9: 16 / 3 };

export function checkStep(system) {
  const { dt, dx, stencil } = system.stepping;
  for (const [name, { substeps }] of Object.entries(system.preset.fields)) {
    const diffusion = largestDiffusion(system, name);
    const stiffness = (diffusion * SPECTRAL_RADIUS[stencil]) / dx ** 2 / substeps;
    if (dt * stiffness <= 2 * (1 + 1e-9)) continue;
    throw new Mistake(
      "equations.dt",
      `${dt} is unstable for fields.${name}.rate, which diffuses at up to ` +
        `${Number(diffusion.toPrecision(4))}. The largest stable dt is ${roundDown(2 / stiffness)}. ` +
        `Lower dt, or raise fields.${name}.substeps`,
    );
  }
}

function largestDiffusion(system, field) {
  const { parameters, regions } = system.preset;
  const rate = system.rates.get(field);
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

function roundDown(number) {
  const unit = 10 ** (Math.floor(Math.log10(number)) - 2);
  return Number((Math.floor(number / unit + 1e-7) * unit).toPrecision(3));
}
