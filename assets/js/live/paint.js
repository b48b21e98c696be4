// The lattice in a view's colours, as physim/display/film.py paints it.

import { drawMosaic } from "./mosaic.js";

/** A square of RGBA pixels: one for each cell, or many in a mosaic. */
export function paint(view, fields, { side, stride }) {
  if (view.mosaic) {
    return drawMosaic(view, side, (own, row, column) =>
      valueIn(own, 0, fields, row * stride + column),
    );
  }
  const pixels = new Uint8ClampedArray(4 * side * side).fill(255);
  const { mask, blank, stops } = view;
  for (let pixel = 0; pixel < side * side; pixel++) {
    const cell = Math.floor(pixel / side) * stride + (pixel % side);
    const isBlank = mask && fields[mask.origin + cell] < mask.level;
    const first = level(view, 0, fields, cell);
    const second = view.isPair ? level(view, 1, fields, cell) : 0;
    for (let channel = 0; channel < 3; channel++) {
      let colour = blank[channel];
      if (view.isPair && !isBlank) {
        colour += first * (stops[0][channel] - colour) + second * (stops[1][channel] - colour);
      } else if (!isBlank) {
        colour = between(stops, first, channel);
      }
      pixels[4 * pixel + channel] = colour;
    }
  }
  return pixels;
}

/** The mean over the lattice of what a view shows. */
export function meanOf(view, fields, { side, stride }) {
  let sum = 0;
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++)
      sum += valueIn(view, 0, fields, row * stride + column);
  }
  return sum / side ** 2;
}

function valueIn({ layers }, layer, fields, cell) {
  let value = 0;
  for (const { origin, weight } of layers[layer]) value += weight * fields[origin + cell];
  return value;
}

function level(view, layer, fields, cell) {
  const share = (valueIn(view, layer, fields, cell) - view.low) / (view.high - view.low);
  return Math.min(1, Math.max(0, share)) || 0;
}

function between(stops, share, channel) {
  const place = share * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  const from = stops[below][channel];
  return from + (place - below) * (stops[below + 1][channel] - from);
}
