// Share links: "#run=", a version, a dot, and a run as JSON, deflated and in URL-safe base64.
// Version 1 holds a `program`. Version 2 holds `parts`, each a `program` and its `constants`.

import { thousands } from "../format.js";
import { canBeMade } from "./constants.js";
import { fromBase64 } from "./packed.js";
import { ticksOf } from "./program.js";

export const LIMITS = { characters: 60_000, bytes: 4_000_000, segments: 50_000, ticks: 1_000_000 };

/** Its message is for the visitor, and never quotes the link. */
export class LinkError extends Error {}

// Mail and chat programs may escape the equals signs.
const unescaped = (fragment) => fragment.replace(/%3D/gi, "=");

export const isShareLink = (fragment) => unescaped(fragment).startsWith("#run=");

export const damaged = () =>
  new LinkError("The link is damaged. It may have been cut short in copying.");

function within(limit, amount) {
  if (amount <= LIMITS[limit]) return;
  const most = thousands(LIMITS[limit]);
  throw new LinkError(`The run is too large for a link, which holds at most ${most} ${limit}.`);
}

/** `world` has the `id` and the `laws`, and `log` is a ProgramLog. */
export async function writeLink({ id, laws }, { program, parts, isAltered }) {
  within("segments", program.length);
  within("ticks", ticksOf(program));
  const run = { world: id, laws, ...(isAltered ? { parts } : { program }) };
  const fragment = `#run=${isAltered ? 2 : 1}.${await deflate(run)}`;
  within("characters", fragment.length);
  return fragment;
}

/** The link's `parts`, and whether it `isStale`: made when the world had other laws. */
export async function readLink(world, fragment) {
  within("characters", fragment.length);
  // Punctuation at the end comes from the sentence in which the link was sent.
  const [, version, base64] =
    /^#run=(\d{1,4})\.([\w-]+)[=.,;:!?)]*$/.exec(unescaped(fragment)) ?? [];
  if (!base64) throw damaged();
  if (!["1", "2"].includes(version))
    throw new LinkError("The link needs a newer version of this site.");
  const run = await inflate(base64).catch((error) => {
    throw error instanceof LinkError ? error : damaged();
  });
  const given = version === "1" ? [{ constants: {}, program: run?.program }] : run?.parts;
  const isPart = (part) => Array.isArray(part?.program) && isObject(part.constants);
  if (typeof run?.world !== "string" || !Array.isArray(given) || !given.every(isPart)) {
    throw damaged();
  }
  if (run.world !== world.id) {
    throw new LinkError("The link belongs to another world's page.", { cause: run.world });
  }
  within("segments", Math.max(given.length, given.flatMap((part) => part.program).length));
  const parts = given.map(({ constants, program }) => ({
    constants,
    program: program.map((segment) => checked(segment, world.dials)),
  }));
  within("ticks", ticksOf(parts.flatMap((part) => part.program)));
  if (!parts.every(({ constants }) => canBeMade(world, constants))) {
    throw new LinkError("The link changes a constant in a way that this world does not offer.");
  }
  return { parts, isStale: !world.knownLaws.includes(run.laws) };
}

const isObject = (value) => Object.prototype.toString.call(value) === "[object Object]";

export async function deflate(value) {
  const json = new Blob([JSON.stringify(value)]);
  within("bytes", json.size);
  const deflated = json.stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(deflated).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function inflate(base64) {
  const bytes = fromBase64(base64.replaceAll("-", "+").replaceAll("_", "/"));
  let size = 0;
  const counter = new TransformStream({
    transform(chunk, onward) {
      size += chunk.length;
      if (size <= LIMITS.bytes) onward.enqueue(chunk);
      else onward.terminate();
    },
  });
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const text = await new Response(inflated.pipeThrough(counter)).text();
  within("bytes", size);
  return JSON.parse(text);
}

/** A hold or a ramp, rebuilt from nothing but its numbers. */
function checked(segment, dials) {
  if (!Number.isInteger(segment?.t) || segment.t < 1) throw damaged();
  const isSetting = (value) => typeof value === "number" && Math.abs(value) <= 1;
  const copy = { t: segment.t };
  for (const key of "u" in segment ? ["u"] : ["u_start", "u_end"]) {
    const row = segment[key];
    if (!Array.isArray(row) || row.length !== dials || !row.every(isSetting)) throw damaged();
    copy[key] = row;
  }
  return copy;
}
