// What the board and the reward curve share.

/** A cleared 2D context in CSS pixels, as sharp as the screen allows. */
export function freshContext(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  return { context, width, height };
}

export function shown(number) {
  const notation = Math.abs(number) >= 1e9 ? "scientific" : "standard";
  const digits =
    Math.abs(number) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  return number.toLocaleString("en-US", { notation, ...digits });
}
