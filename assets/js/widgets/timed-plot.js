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
    const box = element.querySelector(".nsewdrag");
    for (const [side, name] of Object.entries({ left: "x", top: "y" })) {
      area.style[side] = `${box.getAttribute(name)}px`;
    }
    for (const name of ["width", "height"]) area.style[name] = `${box.getAttribute(name)}px`;
  };
  fit();
  element.on("plotly_afterplot", fit);
  element.on("plotly_click", ({ points }) => {
    element.dispatchEvent(new CustomEvent("seek", { detail: points[0].x, bubbles: true }));
  });
}
