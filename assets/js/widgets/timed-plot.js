// A figure over the film's time. It carries the clock's cursor, and a click on it moves the clock.

import { mount as draw } from "./plot.js";

export async function mount(element) {
  await draw(element);
  const { dataset } = element.closest(".clock");
  // The cursor slides over the plot area, which spares plotly a redraw at every frame.
  const area = document.createElement("div");
  const cursor = document.createElement("i");
  area.className = "plot-area";
  cursor.className = "cursor";
  cursor.style.setProperty("--progress", dataset.tick / dataset.ticks);
  area.append(cursor);
  element.append(area);

  const fit = () => {
    const rows = [...element.querySelectorAll(".nsewdrag")].map((row) =>
      row.getBoundingClientRect(),
    );
    const origin = element.getBoundingClientRect();
    const top = Math.min(...rows.map((row) => row.top));
    Object.assign(area.style, {
      left: `${rows[0].left - origin.left}px`,
      top: `${top - origin.top}px`,
      width: `${rows[0].width}px`,
      height: `${Math.max(...rows.map((row) => row.bottom)) - top}px`,
    });
  };
  fit();
  element.on("plotly_afterplot", fit);
  element.on("plotly_click", ({ points }) => {
    element.dispatchEvent(new CustomEvent("seek", { detail: points[0].x, bubbles: true }));
  });
}
