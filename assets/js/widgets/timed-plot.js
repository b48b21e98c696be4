// A figure over the film's time. It carries the film's cursor, and a click on it seeks.

import { create } from "../dom.js";
import { mount as draw } from "./plot.js";

export async function mount(element) {
  await draw(element);
  const { dataset } = element.closest(".recording");
  // The cursor slides over the plot area, which spares plotly a redraw at every frame.
  const cursor = create("i", { className: "cursor" });
  const area = create("div", { className: "plot-area" }, cursor);
  cursor.style.setProperty("--progress", dataset.tick / dataset.ticks);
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
