// Draws a plotly figure in the site's palette, and keeps it in step with the theme and its box.

import { loadPlotly } from "./load.js";
import { colour, onThemeChange } from "./theme.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false };

// Axes are fixed, so that a finger on a figure scrolls the page.
const AXIS = {
  automargin: true,
  fixedrange: true,
  gridcolor: "var(--wash)",
  linecolor: "var(--line)",
  zerolinecolor: "var(--line)",
  title: { standoff: 6, font: { size: 12 } },
};

const TEMPLATE = {
  layout: {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    colorway: [1, 2, 3, 4, 5, 6, 7, 8].map((index) => `var(--series-${index})`),
    font: { color: "var(--muted)", size: 11 },
    margin: { l: 48, r: 10, t: 10, b: 38 },
    dragmode: false,
    hoverlabel: { bgcolor: "var(--card)", font: { color: "var(--ink)" }, namelength: -1 },
    legend: {
      orientation: "h",
      x: 0,
      y: 1.01,
      yanchor: "bottom",
      itemclick: false,
      itemdoubleclick: false,
    },
    xaxis: AXIS,
    yaxis: AXIS,
  },
};

const shown = new WeakMap();

/** Draws or redraws `{data, layout}`. Any colour in it may be a variable: "var(--god)". */
export async function drawFigure(element, figure) {
  const Plotly = await loadPlotly();
  const isFirst = !shown.has(element);
  shown.set(element, figure);
  const draw = () => {
    const { data, layout } = themed(shown.get(element), element);
    const size = { width: element.clientWidth || 600, height: element.clientHeight || 300 };
    return Plotly.react(element, data, { ...layout, ...size }, CONFIG);
  };
  if (isFirst) {
    element.replaceChildren();
    onThemeChange(draw);
    onWidthChange(element, draw);
  }
  await draw();
}

function themed({ data, layout }, element) {
  const text = JSON.stringify({ data, layout: { ...layout, template: TEMPLATE } });
  const figure = JSON.parse(text.replace(/var\((--[\w-]+)\)/g, (_, name) => colour(name, element)));
  figure.layout.template.layout.font.family = getComputedStyle(element).fontFamily;
  return figure;
}

function onWidthChange(element, redraw) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth && element.clientWidth !== width) redraw();
    width = element.clientWidth;
  }).observe(element);
}
