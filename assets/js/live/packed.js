// Reads the files that site_builder/live/export.py writes: gzipped JSON, with arrays in base64.

import { importSource, loadGzipped } from "../load.js";

const FORMAT = 2;
const ARRAYS = { float32: Float32Array, uint32: Uint32Array, uint8: Uint8Array };

export function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** A rule is a module, gzipped since a large mosaic's would be much of its page's weight. */
export async function loadRule(address) {
  return importSource(await (await loadGzipped(address)).text());
}

export async function loadPacked(address) {
  const text = await (await loadGzipped(address)).text();
  const content = JSON.parse(text, (_, value) =>
    value?.dtype ? new ARRAYS[value.dtype](fromBase64(value.base64).buffer) : value,
  );
  if (content.format !== FORMAT) throw new Error("the site has changed. Reload the page");
  return content;
}
