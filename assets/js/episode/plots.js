// Heat maps and lines over the stretch of the episode that is in view.

import { threeFigures } from "../format.js";
import { colour } from "../theme.js";
import { extent, mean, slices } from "./table.js";

/** A cleared context, in which a unit is a CSS pixel. */
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width: Math.max(width, 1), height };
}

function markResets({ context, width, height }, { start, end, resets }) {
  context.beginPath();
  for (const tick of resets) {
    const x = (width * (tick - start)) / (end - start);
    context.moveTo(x, 0);
    context.lineTo(x, height);
  }
  context.setLineDash([3, 3]);
  Object.assign(context, { strokeStyle: colour("--muted"), lineWidth: 1, globalAlpha: 0.5 });
  context.stroke();
}

/** A row for each column. `level(value, row)` gives the strength of its colour, from -1 to 1. */
export function drawHeatMap(canvas, { columns, stride }, view, level) {
  const drawing = surface(canvas);
  const { context, width, height } = drawing;
  const image = new ImageData(width, columns.length);
  const [below, above] = ["--below", "--above"].map((name) => colour(name).match(/\d+/g));
  columns.forEach((values, row) => {
    slices(values, stride, view, width).forEach((slice, x) => {
      const strength = level(mean(slice), row);
      const pixel = [...(strength < 0 ? below : above), 255 * Math.abs(strength)];
      image.data.set(pixel, 4 * (row * width + x));
    });
  });
  const rows = Object.assign(document.createElement("canvas"), { width, height: columns.length });
  rows.getContext("2d").putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(rows, 0, 0, width, height);
  markResets(drawing, view);
}

/** Lines on a `scale` from scale.js. A pixel spans all the values that fall in it. */
export function drawLines(canvas, { columns, stride }, view, scale, colours) {
  const drawing = surface(canvas);
  const { context, width, height } = drawing;
  const { low, high, goesLower, goesHigher } = scale;
  const y = (value) => height - 2 - ((height - 4) * (value - low)) / (high - low || 1);
  columns.forEach((values, line) => {
    let previous;
    context.beginPath();
    slices(values, stride, view, width).forEach((slice, x) => {
      if (slice.byteOffset === previous && x < width - 1) return;
      previous = slice.byteOffset;
      for (const value of [slice[0], ...extent([slice]), slice.at(-1)]) context.lineTo(x, y(value));
    });
    Object.assign(context, { strokeStyle: colours[line % colours.length], lineWidth: 1.2 });
    context.stroke();
  });
  canvas.parentElement.dataset.high = (goesHigher ? "↑" : "") + threeFigures(high);
  canvas.parentElement.dataset.low = (goesLower ? "↓" : "") + threeFigures(low);
  markResets(drawing, view);
}
