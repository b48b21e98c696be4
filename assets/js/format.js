// Numbers, as the widgets show them.

export const thousands = (number) => number.toLocaleString("en");

export const decimals = (number, places = 2) =>
  number
    .toFixed(places)
    .replace(/^-(?=[0.]+$)/, "")
    .replace("-", "−");

export const threeFigures = (number) => String(Number(number.toPrecision(3))).replace("-", "−");

/** The least step of 1, 2 or 5 times a power of ten that is not under `rough`. */
export function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
}
