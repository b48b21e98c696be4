// Gauges that ride a stage move over the film as they did in the run.

const numbers = (text) => text.split(",").map(Number);

/** Returns a function that puts every stage where it was at a frame. */
export function stageMover(root) {
  const stages = [...root.querySelectorAll("[data-travel]")].map((element) => ({
    element,
    rest: Number(element.dataset.rest),
    travel: numbers(element.dataset.travel),
    settings: numbers(element.dataset.settings),
  }));
  return (frame) => {
    for (const { element, rest, travel, settings } of stages) {
      const [down, right] = travel.map((length) => length * (settings[frame] - rest));
      element.setAttribute("transform", `translate(${right} ${down})`);
    }
  };
}
