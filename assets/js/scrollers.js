// A wide table or code block scrolls sideways, so the keyboard must be able to reach it.

const SCROLLERS = ".md-typeset__scrollwrap, .md-typeset pre > code";

export function keepScrollersFocusable() {
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    }
  });
  const watch = () => {
    for (const element of document.querySelectorAll(SCROLLERS)) observer.observe(element);
  };
  // The theme wraps tables once the document has loaded.
  if (document.readyState === "complete") watch();
  else addEventListener("load", watch);
}
