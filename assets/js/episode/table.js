// Reads the tables that site_builder/viewer/player.py writes.

import { loadGzipped } from "../load.js";

/** Promises the `columns`, and the `stride` in ticks between their rows. */
export async function loadTable(address) {
  const bytes = new Uint8Array(await (await loadGzipped(address)).arrayBuffer());
  const start = bytes.indexOf(10) + 1;
  const { rows, stride, scales } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)));
  const count = rows * scales.length;
  const columns = scales.map((scale, column) => {
    const values = new Float64Array(rows);
    let whole = 0;
    for (let row = 0, at = start + column * rows; row < rows; row++, at++) {
      let step = 0;
      for (let plane = 0; plane < 4; plane++) step |= bytes[at + plane * count] << (8 * plane);
      whole += (step >>> 1) ^ -(step & 1);
      values[row] = whole / scale;
    }
    return values;
  });
  return { columns, stride };
}

export function extent(columns) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of columns) {
    for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The values that fall in each of `count` equal parts of a stretch of ticks. None is empty. */
export function slices(values, stride, { start, end }, count) {
  const rowAt = (part) => Math.floor((start + ((end - start) * part) / count) / stride);
  return Array.from({ length: count }, (_, part) => {
    const first = Math.min(rowAt(part), values.length - 1);
    return values.subarray(first, Math.max(rowAt(part + 1), first + 1));
  });
}
