// CA Gas as pure functions from one state to the next. Tests hold it to physim/life/game.py.

const SPAN = 2 ** 26;
const AROUND = [-SPAN - 1, -SPAN, -SPAN + 1, -1, 1, SPAN - 1, SPAN, SPAN + 1];
const SOUP_SIDE = 8;

export const keyOf = (x, y) => (y + SPAN / 2) * SPAN + x + SPAN / 2;
export const cellOf = (key) => [(key % SPAN) - SPAN / 2, Math.floor(key / SPAN) - SPAN / 2];

/** The first state. `patterns` maps each named start to its cells. */
export function begin(settings, patterns) {
  const isSoup = settings.start === "soup";
  const cells = isSoup ? soup(settings.seed) : (patterns[settings.start] ?? []);
  const shift = (axis) => {
    const side = isSoup ? SOUP_SIDE : 1 + Math.max(...cells.map((cell) => cell[axis]));
    return Math.floor((settings.grid_size - side) / 2);
  };
  const alive = new Set(cells.map(([x, y]) => keyOf(x + shift(0), y + shift(1))));
  const counts = { generation: 0, changes: 0, lastChanges: 0, flips: 0 };
  return { settings, alive, box: widened(null, alive), flipped: [], ...counts };
}

/** The 64 bits of SplitMix64's first number. */
function soup(seed) {
  let bits = BigInt.asUintN(64, BigInt(seed) + 0x9e3779b97f4a7c15n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  bits ^= bits >> 31n;
  const places = [...Array(64).keys()].filter((bit) => (bits >> BigInt(bit)) & 1n);
  return places.map((bit) => [bit % SOUP_SIDE, Math.floor(bit / SOUP_SIDE)]);
}

export const isDone = (state) => state.generation >= state.settings.num_generations;
export const flipsLeft = (state) => state.settings.max_flips_per_turn - state.flipped.length;

/** Why this flip is not allowed, or nothing if it is. */
export function refusal(state, x, y) {
  const { grid_size: side, max_flips_per_turn: allowance } = state.settings;
  if (isDone(state)) return "the episode is over";
  if (flipsLeft(state) === 0) {
    return `that is past the allowance of flips, ${allowance} per generation`;
  }
  if (Math.min(x, y) < 0 || Math.max(x, y) >= side) {
    return `(${x}, ${y}) is outside the viewport, where x and y run from 0 to ${side - 1}`;
  }
}

export function flip(state, x, y) {
  const key = keyOf(x, y);
  const alive = new Set(state.alive);
  if (!alive.delete(key)) alive.add(key);
  return {
    ...state,
    alive,
    box: widened(state.box, [key]),
    changes: state.changes + 1,
    flips: state.flips + 1,
    flipped: [...state.flipped, key],
  };
}

export function step(state) {
  const alive = nextCells(state.alive);
  const born = [...alive].filter((key) => !state.alive.has(key));
  const died = state.alive.size - (alive.size - born.length);
  return {
    ...state,
    alive,
    box: widened(state.box, born),
    generation: state.generation + 1,
    changes: state.changes + born.length + died,
    lastChanges: state.flipped.length + born.length + died,
    flipped: [],
  };
}

export function nextCells(alive) {
  const neighbours = new Map();
  for (const key of alive) {
    for (const offset of AROUND) {
      neighbours.set(key + offset, (neighbours.get(key + offset) ?? 0) + 1);
    }
  }
  const next = new Set();
  for (const [key, count] of neighbours) {
    if (count === 3 || (count === 2 && alive.has(key))) next.add(key);
  }
  return next;
}

function widened(box, keys) {
  let wider = box;
  for (const [x, y] of [...keys].map(cellOf)) {
    const { left = x, top = y, right = x, bottom = y } = wider ?? {};
    wider = {
      left: Math.min(left, x),
      top: Math.min(top, y),
      right: Math.max(right, x),
      bottom: Math.max(bottom, y),
    };
  }
  return wider;
}

/** The values that a reward formula may name. */
export function figures({ box, changes, alive, generation, flips }) {
  const area = box ? (box.right - box.left + 1) * (box.bottom - box.top + 1) : 0;
  return { changes, area, population: alive.size, generations: generation, flips };
}

export function observation(state) {
  const { grid_size: side, num_generations: length } = state.settings;
  const rows = Array.from({ length: side }, () => Array(side).fill("·"));
  for (const [x, y] of [...state.alive].map(cellOf)) {
    if (rows[y]?.[x]) rows[y][x] = "█";
  }
  const { population, area } = figures(state);
  return [
    `Generation: ${state.generation}/${length}`,
    `Population: ${population} | Changes: ${state.lastChanges} | Bounds: ${area}`,
    "",
    ...rows.map((row) => row.join("")),
  ].join("\n");
}
