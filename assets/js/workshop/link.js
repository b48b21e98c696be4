// The workshop's links. "#example=" names a preset of its list, and "#preset=" holds a version, a
// dot, and the text and seed as JSON, packed as in live/link.js.

import { thousands } from "../format.js";
import { damaged, deflate, inflate, LIMITS, LinkError } from "../live/link.js";

export const isSeed = (seed) => Number.isSafeInteger(seed) && seed >= 0;

export async function writeLink(text, seed) {
  const fragment = `#preset=1.${await deflate({ text, seed })}`;
  if (fragment.length <= LIMITS.characters) return fragment;
  const most = `${thousands(LIMITS.characters)} characters`;
  throw new LinkError(`The preset is too large for a link, which holds ${most}. Save it instead.`);
}

/** An `example`'s name, or a `text` and a `seed`. Null for a fragment that is no such link. */
export async function readLink(fragment) {
  // Mail programs escape the equals sign, and add the punctuation of the sentence around a link.
  const [, kind, content] = /^#(example|preset)(?:=|%3D)(.*)$/is.exec(fragment) ?? [];
  if (!kind) return null;
  const [, version, name] = /^(?:(\d{1,4})\.)?([\w-]+)[=.,;:!?)]{0,9}$/.exec(content) ?? [];
  if (!name || fragment.length > LIMITS.characters) throw damaged();
  if (kind === "example") return { example: name };
  if (!version) throw damaged();
  if (version !== "1") throw new LinkError("The link needs a newer version of this site.");
  const shared = await inflate(name).catch(() => null);
  if (typeof shared?.text !== "string" || !isSeed(shared.seed)) throw damaged();
  return { text: shared.text, seed: shared.seed };
}
