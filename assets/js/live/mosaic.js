// A mosaic in one picture, from the tables of physim/display/mosaic.py, and as that draws it.

/** RGBA pixels. `valueAt(view, row, column)` reads the output's view, or a messenger's. */
export function drawMosaic(view, side, valueAt) {
  const { messengers, shades, cellPixels, regions, palette, tile, lights, isWall } = view.mosaic;
  const width = side * cellPixels;
  const pixels = new Uint8ClampedArray(4 * width * width).fill(255);
  const shadeOf = (level) =>
    Math.floor((shades - 1) * (Math.min(1, Math.max(0, level)) || 0) + 0.5);
  const starts = new Int32Array(lights.length);
  for (let cell = 0; cell < side * side; cell++) {
    const [row, column] = [Math.floor(cell / side), cell % side];
    const output = (valueAt(view, row, column) - view.low) / (view.high - view.low);
    const colour = 3 * (shades * regions[cell] + shadeOf(output));
    for (const [number, own] of messengers.entries()) {
      const level = Math.sqrt(Math.abs(valueAt(own, row, column)) / own.high);
      starts[number] = 3 * tile.length * shadeOf(level);
    }
    for (let down = 0, within = 0; down < cellPixels; down++) {
      let pixel = (row * cellPixels + down) * width + column * cellPixels;
      for (let across = 0; across < cellPixels; across++, within++, pixel++) {
        let red = ((palette[colour] * tile[within]) / 255) | 0;
        let green = ((palette[colour + 1] * tile[within]) / 255) | 0;
        let blue = ((palette[colour + 2] * tile[within]) / 255) | 0;
        for (let number = 0; number < lights.length; number++) {
          const at = starts[number] + 3 * within;
          red += lights[number][at];
          green += lights[number][at + 1];
          blue += lights[number][at + 2];
        }
        const isOpen = 1 - isWall[pixel];
        pixels[4 * pixel] = isOpen * red;
        pixels[4 * pixel + 1] = isOpen * green;
        pixels[4 * pixel + 2] = isOpen * blue;
      }
    }
  }
  return pixels;
}
