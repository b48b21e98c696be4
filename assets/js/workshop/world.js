// One seed's world of an equation preset, as physim/presets/drawing.py draws it with no salt.

import { Simulation } from "../live/simulation.js";
import { importSource } from "../load.js";
import { Evaluator, entryOf, LARGEST, onArrays } from "./evaluation.js";
import { nearest, patch, planeOf, scatter, sum } from "./geometry.js";
import { Grid } from "./grid.js";
import { checkFlips, isGuarded } from "./guard.js";
import { lawsOf } from "./laws.js";
import { Mistake } from "./mistake.js";
import { derive, stream } from "./random.js";
import { moduleSource } from "./rule.js";
import { drawWiring, pinnedWiring } from "./wiring.js";

const MAX_DRAWS = 20;
const HUGE = 1e6;
const STEPS_BETWEEN_TRIALS = 512;

class BlowUp extends Mistake {}

/** The first draw whose fields stay finite while they settle. */
export async function drawWorld(language, { system, plan }, seed) {
  const { id, instance, side } = system.preset;
  const source = moduleSource(plan, system.stepping.substeps, new Grid(side), language);
  const rule = await importSource(source);
  if (instance) {
    const secret = instance.secret.match(/../g).map((pair) => Number.parseInt(pair, 16));
    const world = await new World(system, plan, rule, secret).draw();
    return instance.dials.length ? world : world.withDeadGaugesStuck(await world.start("health"));
  }
  for (let redraws = 0; ; redraws++) {
    const secret = await derive([], id.toLowerCase(), seed, redraws);
    const world = await new World(system, plan, rule, secret).draw();
    try {
      return await world.withDeadGaugesStuck(await world.start("health"));
    } catch (error) {
      if (!(error instanceof BlowUp) || redraws === MAX_DRAWS - 1) throw error;
    }
  }
}

class World {
  constructor(system, plan, rule, secret) {
    Object.assign(this, { system, plan, rule, secret, preset: system.preset });
    this.grid = new Grid(this.preset.side);
  }

  async draw() {
    const { preset, secret } = this;
    this.parameters = new Map(Object.keys(preset.mechanisms).map((name) => [name, 1]));
    for (const [name, range] of rangesOf(preset)) {
      this.parameters.set(name, (await stream(secret, "parameter", name)).uniform(range));
    }
    this.layout = await this.#layOut(this.parameters);
    this.wiring = preset.instance?.dials.length
      ? pinnedWiring(preset)
      : drawWiring(preset, this.plan.drives, this.layout, await stream(secret, "wiring"));
    this.laws = lawsOf(this, this.parameters, this.layout);
    return this;
  }

  async lawsWith(changes) {
    const parameters = new Map([...this.parameters, ...Object.entries(changes)]);
    return lawsOf(this, parameters, await this.#layOut(parameters));
  }

  async withDeadGaugesStuck({ fields }) {
    for (const gauge of this.wiring.gauges.filter(({ isDead }) => isDead)) {
      gauge.offset += this.signal(gauge, fields);
    }
    this.laws = await this.lawsWith({});
    return this;
  }

  signal({ centre, radius, mixture, gain }, fields) {
    const weights = patch(this.preset.side, centre, radius);
    const mean = (name) => {
      const plane = this.grid.plane(fields, this.plan.fields.indexOf(name));
      return sum(plane.map((value, cell) => value * weights[cell]));
    };
    return gain * sum(Object.entries(mixture).map(([name, weight]) => weight * mean(name)));
  }

  /** A settled start. */
  async start(name) {
    const { preset, layout, parameters } = this;
    const rng = await stream(this.secret, "start", name);
    const noiseKey = [rng.word(), rng.word()];
    const clockPhases = this.plan.clocks.map(
      (clock) =>
        parameters.get(`${clock}.phase`) + preset.clocks[clock].jitter * rng.uniform([-1, 1]),
    );
    const values = [...parameters, ...layout.maps, ...this.system.named("time").map((t) => [t, 0])];
    const planes = this.#planes(this.system.starts, values, layout.regions, rng).map(
      ([field, plane]) => {
        const [low, high] = preset.fields[field].limits ?? [-Infinity, Infinity];
        return plane.map((value) => Math.min(high, Math.max(low, value)));
      },
    );
    const apparatus = this.wiring.devices.map(({ rest }) => rest);
    const fields = this.grid.stack(this.plan.planes.map((_, at) => planes[at]));
    const start = { fields, apparatus, clockPhases, noiseKey, tick: -preset.settle };
    const settling = this.run(start, name !== "health");
    for (let left = preset.settle; left > 0; left -= 16) {
      settling.advance(new Float32Array(Math.min(left, 16) * this.laws.dials));
    }
    return { ...start, fields: settling.simulation.fields, tick: 0 };
  }

  /** A `simulation`, and an `advance` that says where it blows up or flips, if it does. */
  run(start, mayGuard = true) {
    const guards = mayGuard && isGuarded(this.system, this.plan);
    const trials = (tick) =>
      Math.floor((tick * this.system.stepping.substeps) / STEPS_BETWEEN_TRIALS);
    let isWatching = false;
    const sweeps = this.rule.sweeps.map((sweep) => (old, next, ...others) => {
      sweep(old, next, ...others);
      if (isWatching) this.#checkFinite(old, next, simulation.tick + 1);
    });
    const simulation = new Simulation({ ...this.rule, sweeps }, this.laws, start);
    const advance = (dials) => {
      const { fields, apparatus, tick } = simulation;
      const before = { fields: fields.slice(), apparatus: [...apparatus], tick };
      const gauges = simulation.advance(dials);
      if (simulation.fields.every(Number.isFinite)) {
        if (guards && trials(simulation.tick) > trials(tick)) {
          checkFlips(this, simulation, start, dials.slice(-this.laws.dials));
        }
        return gauges;
      }
      // Looking after every sweep is slow, so only the stretch that failed is run again that way.
      isWatching = true;
      try {
        return Object.assign(simulation, before).advance(dials);
      } finally {
        isWatching = false;
      }
    };
    return { simulation, advance };
  }

  #checkFinite(old, next, tick) {
    const { grid, preset } = this;
    for (const [plane, name] of this.plan.fields.entries()) {
      const cell = grid.plane(next, plane).findIndex((value) => !Number.isFinite(value));
      if (cell < 0) continue;
      const [row, column] = [Math.floor(cell / grid.side), cell % grid.side];
      const when = tick > 0 ? `tick ${tick}` : `tick ${tick + preset.settle} of settling`;
      const grew = this.plan.fields.some(
        (_, p) => Math.abs(old[grid.offset(p, row, column)]) > HUGE,
      );
      const cause = grew
        ? "blew up. If it does so with a shorter equations.dt too, check its signs"
        : "stopped being a number. Look for a division by 0, an overflow, or a root, power or " +
          "logarithm of a negative number";
      const place = `at ${when}, in row ${row} and column ${column}`;
      throw new BlowUp(`fields.${name}.rate`, `${place}, ${name} ${cause}`);
    }
  }

  async #layOut(parameters) {
    const { system, preset } = this;
    const rng = await stream(this.secret, "layout");
    const { regions, sites } = regionsOf(preset, rng);
    const coordinates = {
      region: regions,
      row: planeOf(preset.side, (row) => row),
      column: planeOf(preset.side, (_, column) => column),
      x: planeOf(preset.side, (_, column) => system.stepping.dx * column),
      y: planeOf(preset.side, (row) => system.stepping.dx * row),
    };
    const given = [
      ...system.named("coordinate").map((name) => [name, coordinates[name]]),
      ...system
        .named("region constant")
        .map((name) => [name, regions.map((region) => parameters.get(`${name}[${region}]`))]),
    ];
    const drawn = this.#planes(system.maps, [...parameters, ...given], regions, rng);
    return { regions, sites, maps: new Map([...given, ...drawn]) };
  }

  /** Evaluates expressions in every cell. Each may use those before it. */
  #planes(expressions, values, regions, rng) {
    const draw = ({ key }, { name }) => {
      if (name === "blue_noise") throw new Mistake(key, "blue_noise needs Python");
      if (name === "lattice_uniform") return rng.random();
      if (name === "uniform") return rng.randoms(regions.length);
      if (name === "region_uniform") {
        const numbers = rng.randoms(this.preset.regions.count);
        return regions.map((region) => numbers[region]);
      }
      const [radii, angles] = [rng.randoms(regions.length), rng.randoms(regions.length)];
      return radii.map(
        (r, at) => Math.sqrt(-2 * Math.log(1 - r)) * Math.cos(2 * Math.PI * angles[at]),
      );
    };
    const evaluator = new Evaluator(this.system, values, onArrays, draw);
    return [...expressions].map(([name, expression]) => {
      const value = evaluator.of(expression);
      const plane = regions.map((_, cell) => entryOf(value, cell));
      const cell = plane.findIndex((number) => !(Math.abs(number) <= LARGEST));
      if (cell >= 0) {
        const place = `row ${Math.floor(cell / this.grid.side)}, column ${cell % this.grid.side}`;
        throw new Mistake(expression.key, `is not a finite number at ${place}`);
      }
      evaluator.values.set(name, plane);
      return [name, plane];
    });
  }
}

function rangesOf({ parameters, regions, clocks }) {
  return [
    ...Object.entries(parameters),
    ...Object.entries(regions.constants).flatMap(([name, ranges]) =>
      ranges.map((range, region) => [`${name}[${region}]`, range]),
    ),
    ...Object.entries(clocks).flatMap(([name, clock]) =>
      ["period", "width", "phase"].map((key) => [`${name}.${key}`, clock[key]]),
    ),
  ];
}

function regionsOf({ regions: { count, layout }, side }, rng) {
  if (count === 1) return { regions: planeOf(side, () => 0), sites: [] };
  if (layout === "patches") {
    const sites = scatter(side, count, rng);
    return { regions: nearest(side, sites), sites };
  }
  return {
    regions: planeOf(side, (_, column) => Math.floor((column * count) / side)),
    sites: Array.from({ length: count }, (_, at) => [side / 2, ((at + 0.5) * side) / count - 0.5]),
  };
}
