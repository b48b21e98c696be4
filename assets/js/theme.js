// The palette, for scripts that draw.

/** The value of a palette variable such as "--god", as it stands at `element`. */
export function colour(name, element = document.body) {
  return getComputedStyle(element).getPropertyValue(name).trim();
}

/** Calls `redraw` whenever the visitor switches between light and dark. */
export function onThemeChange(redraw) {
  new MutationObserver(() => redraw()).observe(document.body, {
    attributeFilter: ["data-md-color-scheme"],
  });
}

export function prefersStillness() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}
