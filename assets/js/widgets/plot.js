// A figure that the build wrote as JSON.

import { drawFigure } from "../figure.js";
import { loadJson, loadPlotly } from "../load.js";

export async function mount(element) {
  const [figure] = await Promise.all([loadJson(element.dataset.src), loadPlotly()]);
  await drawFigure(element, figure);
}
