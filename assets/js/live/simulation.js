// The tick that every world shares: dials, clocks, sweeps and gauges, as in physim/engine/backends/kernel/loop.py.
// The physics is all in `rule`, the module that physim/engine/backends/javascript.py prints.

export class Simulation {
  #rule;
  #laws;
  #start;
  #spare;
  #inputs;
  #scalars;
  #applied;
  /** Whether these steps only try the rule out. */
  isTrial = false;

  constructor(rule, laws, start) {
    this.#rule = rule;
    this.#start = start;
    this.#spare = start.fields.slice();
    this.alter(laws, {});
    this.fields = start.fields.slice();
    this.apparatus = [...start.apparatus];
    this.tick = start.tick;
  }

  get laws() {
    return this.#laws;
  }

  /** Goes on under these laws, with some `constants` changed by name. */
  alter(laws, constants) {
    const changed = (name) => (Object.hasOwn(constants, name) ? constants[name] : undefined);
    this.#laws = laws;
    this.#inputs = laws.inputs.slice();
    this.#scalars = laws.scalars.map((value, at) => changed(laws.scalarNames[at]) ?? value);
    this.#applied = new Float32Array(laws.dials);
  }

  /** Runs a tick for each row of `dials`, a flat Float32Array. Returns the gauges likewise. */
  advance(dials) {
    const [width, count] = [this.#laws.dials, this.#laws.gauges.length];
    const ticks = dials.length / width;
    const readings = new Float32Array(ticks * count);
    for (let row = 0; row < ticks; row++) {
      this.#applyDials(dials.subarray(row * width, (row + 1) * width));
      this.#setClocks();
      for (let sweep = 0; sweep < this.#rule.sweeps.length; sweep++) this.#sweep(sweep);
      this.#readGauges(readings.subarray(row * count, (row + 1) * count));
      this.tick++;
    }
    return readings;
  }

  #key(sweep) {
    return this.#rule.sweepKey(this.#start.noiseKey, this.tick, sweep);
  }

  #applyDials(dials) {
    const { devices, footprints, driveSize } = this.#laws;
    for (const [number, { rate, dial }] of devices.entries()) {
      const moved = this.apparatus[number] + rate * dials[dial];
      this.apparatus[number] = Math.min(1, Math.max(0, moved));
    }
    if (dials.every((setting, dial) => setting === this.#applied[dial])) return;
    this.#applied.set(dials);
    this.#inputs.fill(0, 0, driveSize);
    for (const [dial, setting] of dials.entries()) this.#add(footprints, dial, setting);
  }

  #setClocks() {
    for (const [number, { period, width }] of this.#laws.clocks.entries()) {
      const position = (this.tick + this.#start.clockPhases[number]) % period;
      this.#scalars[number] = (position < 0 ? position + period : position) < width;
    }
  }

  /** The last four scalars, which physim/engine/symbols.py lists as MOMENTS. */
  #setMoments(sweep, { settle, substeps: each, rules }) {
    const substeps = (this.tick + settle) * each + Math.floor(sweep / rules.length);
    const moments = [
      substeps,
      substeps - Math.fround(substeps),
      rules[sweep % rules.length],
      this.isTrial,
    ];
    this.#scalars.set(moments, this.#scalars.length - moments.length);
  }

  #sweep(number) {
    if (this.#laws.timing) this.#setMoments(number, this.#laws.timing);
    const { meanWeights, meanCells, lanes, origins } = this.#laws;
    for (const cell of meanCells.offsets) this.#inputs.fill(0, cell, cell + lanes);
    for (let mean = 0; mean < meanWeights.bounds.length - 1; mean++) {
      this.#add(meanCells, mean, this.#weigh(meanWeights, mean));
    }
    const [old, next] = [this.fields, this.#spare];
    this.#rule.sweeps[number](old, next, this.#inputs, this.#scalars, ...this.#key(number));
    for (const origin of origins) wrapEdges(next, origin, this.#laws);
    [this.fields, this.#spare] = [next, old];
  }

  #readGauges(readings) {
    const [keyA, keyB] = this.#key(this.#rule.sweeps.length);
    for (const [number, gauge] of this.#laws.gauges.entries()) {
      const noise = gauge.noise * this.#rule.bell(number, keyA, keyB);
      readings[number] = this.#signal(gauge) + gauge.offset + noise;
    }
  }

  #signal({ kind, probe, stops, device }) {
    const { probes } = this.#laws;
    const setting = this.apparatus[device];
    if (kind === "stage") {
      const stop = Math.min(Math.floor(setting * stops), stops - 1);
      const near = this.#weigh(probes, probe + stop);
      return near + (setting * stops - stop) * (this.#weigh(probes, probe + stop + 1) - near);
    }
    const signal = this.#weigh(probes, probe);
    if (kind === "gain") return 2 * setting * signal;
    return kind === "switch" && setting <= 0.5 ? 0 : signal;
  }

  #weigh({ bounds, offsets, weights }, patch) {
    const [fields, lanes] = [this.fields, this.#laws.lanes];
    let sum = 0;
    for (let block = bounds[patch]; block < bounds[patch + 1]; block++) {
      const cell = offsets[block];
      for (let lane = 0; lane < lanes; lane++) {
        sum += weights[block * lanes + lane] * fields[cell + lane];
      }
    }
    return sum;
  }

  #add({ bounds, offsets, weights }, patch, amount) {
    const [inputs, lanes] = [this.#inputs, this.#laws.lanes];
    for (let block = bounds[patch]; block < bounds[patch + 1]; block++) {
      const cell = offsets[block];
      for (let lane = 0; lane < lanes; lane++) {
        inputs[cell + lane] += weights[block * lanes + lane] * amount;
      }
    }
  }
}

/** Ghost cells copy the opposite edge, which makes the lattice a torus. */
function wrapEdges(fields, origin, { side, stride }) {
  const end = origin + side * stride;
  for (let first = origin; first < end; first += stride) {
    fields[first - 1] = fields[first + side - 1];
    fields[first + side] = fields[first];
  }
  fields.copyWithin(origin - stride - 1, end - stride - 1, end - stride + side + 1);
  fields.copyWithin(end - 1, origin - 1, origin + side + 1);
}
