// Heat maps of a RingBuffer. Strength is opacity, so one picture serves light pages and dark ones.

import { colour } from "../theme.js";

const MOST_COLUMNS = 600;
let inks;

/** Ticks in each column of pixels. A window that moves in whole columns does not shimmer. */
export const binOf = (span) => Math.ceil(span / MOST_COLUMNS);

/** Draws `span` ticks from `first`, with a row for each column of the record. */
export function drawHeat(canvas, record, { first, span }, level = (value) => value) {
  inks ??= ["--below", "--above"].map((name) => colour(name, canvas).match(/\d+/g).map(Number));
  const bin = binOf(span);
  const image = new ImageData(Math.ceil(span / bin), record.width);
  const end = Math.min(record.ticks, first + span);
  const [{ data, width }, means] = [image, new Float64Array(record.width)];
  for (let x = 0, from = first; from < end; x++, from += bin) {
    record.average(from, Math.min(from + bin, end), means);
    for (let row = 0; row < record.width; row++) {
      const strength = level(means[row], row);
      const ink = inks[strength < 0 ? 0 : 1];
      const pixel = 4 * (row * width + x);
      for (let channel = 0; channel < 3; channel++) data[pixel + channel] = ink[channel];
      data[pixel + 3] = 255 * Math.abs(strength);
    }
  }
  if (canvas.width !== image.width) canvas.width = image.width;
  if (canvas.height !== image.height) canvas.height = image.height;
  canvas.getContext("2d").putImageData(image, 0, 0);
}
