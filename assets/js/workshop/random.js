// The secrets of physim/engine/world.py, and the random numbers that NumPy draws from them.

const MULTIPLIER = 0x2360ed051fc65da44385df649fccf645n;

export async function derive(secret, ...purpose) {
  // HMAC pads its key with zeros, and a browser refuses an empty one.
  const padded = new Uint8Array(64);
  padded.set(secret);
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", padded, hmac, false, ["sign"]);
  const message = new TextEncoder().encode(purpose.join("/"));
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, message));
}

export const stream = async (secret, ...purpose) => new Generator(await derive(secret, ...purpose));

/** PCG64, as `numpy.random.default_rng` seeds and uses it. */
class Generator {
  #state = 0n;
  #increment;
  #spare = null;

  constructor(bytes) {
    const [a, b, c, d] = seedWords(bytes);
    this.#increment = BigInt.asUintN(128, (((c << 64n) | d) << 1n) | 1n);
    this.#next();
    this.#state += (a << 64n) | b;
    this.#next();
  }

  #next() {
    this.#state = BigInt.asUintN(128, this.#state * MULTIPLIER + this.#increment);
    const folded = BigInt.asUintN(64, (this.#state >> 64n) ^ this.#state);
    const turn = this.#state >> 122n;
    return BigInt.asUintN(64, (folded >> turn) | (folded << (64n - turn)));
  }

  /** 32 bits. */
  word() {
    const bits = this.#spare ?? this.#next();
    this.#spare = this.#spare === null ? bits >> 32n : null;
    return Number(BigInt.asUintN(32, bits));
  }

  random() {
    return Number(this.#next() >> 11n) / 2 ** 53;
  }

  randoms(length) {
    return Float64Array.from({ length }, () => this.random());
  }

  uniform([low, high]) {
    return low + (high - low) * this.random();
  }

  choice(options) {
    const count = options.length;
    for (;;) {
      const scaled = this.word() * count;
      if (scaled % 2 ** 32 >= 2 ** 32 % count) return options[Math.floor(scaled / 2 ** 32)];
    }
  }

  permutation(length) {
    const order = Array.from({ length }, (_, at) => at);
    for (let last = length - 1; last > 0; last--) {
      let other;
      do other = this.word() & (2 ** (32 - Math.clz32(last)) - 1);
      while (other > last);
      [order[last], order[other]] = [order[other], order[last]];
    }
    return order;
  }
}

/** The four words of 64 bits that NumPy's SeedSequence makes of a big-endian whole number. */
function seedWords(bytes) {
  const view = new DataView(bytes.buffer);
  const entropy = Array.from({ length: 8 }, (_, at) => view.getUint32(28 - 4 * at));
  while (entropy.length > 4 && entropy.at(-1) === 0) entropy.pop();
  const hash = hasher(0x43b0d7e5, 0x931e8875);
  const pool = entropy.slice(0, 4).map(hash);
  const mix = (target, word) => {
    pool[target] = fold(Math.imul(0xca01f9dd, pool[target]) - Math.imul(0x4973f715, hash(word)));
  };
  for (const source of pool.keys()) {
    for (const target of pool.keys()) if (source !== target) mix(target, pool[source]);
  }
  for (const word of entropy.slice(4)) for (const target of pool.keys()) mix(target, word);
  const halves = [...pool, ...pool].map(hasher(0x8b51f9dd, 0x58f38ded)).map(BigInt);
  return [0, 2, 4, 6].map((at) => halves[at] | (halves[at + 1] << 32n));
}

const fold = (word) => (word ^ (word >>> 16)) >>> 0;

function hasher(first, multiplier) {
  let constant = first;
  return (word) => {
    const mixed = word ^ constant;
    constant = Math.imul(constant, multiplier);
    return fold(Math.imul(mixed, constant));
  };
}
