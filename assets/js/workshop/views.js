// A view of each field, for live/paint.js. One with no range widens to hold all of a run.

export class Views {
  #world;
  #colours;
  #seen = new Map();

  constructor(world, colours) {
    [this.#world, this.#colours] = [world, colours];
  }

  fitted(plane, fields) {
    const { grid, plan, preset } = this.#world;
    const [low, high] = preset.fields[plan.fields[plane]].range ?? this.#widened(plane, fields);
    const stops = this.#colours[low === -high ? "diverging" : "sequential"];
    const layers = [[{ origin: grid.offset(plane), weight: 1 }]];
    return { plane, layers, low, high, stops, blank: stops[0] };
  }

  forget() {
    this.#seen.clear();
  }

  #widened(plane, fields) {
    let [low, high] = this.#seen.get(plane) ?? [Infinity, -Infinity];
    for (const value of this.#world.grid.plane(fields, plane)) {
      [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
    this.#seen.set(plane, [low, high]);
    return high > low ? [low, high] : [low, low + (Math.abs(low) || 1)];
  }
}
