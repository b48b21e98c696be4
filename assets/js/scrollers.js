// A wide table or code block scrolls sideways, so the keyboard must be able to reach it.
// A table or an equation also says that it does.

const TABLES = ".md-typeset__scrollwrap, .scores, .maths";
const SCROLLERS = `${TABLES}, .md-typeset pre > code`;

export function markScrollers() {
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      // In the next frame, since the mark changes the size that is being observed.
      requestAnimationFrame(() => mark(target));
    }
  });
  const watch = () => {
    for (const element of document.querySelectorAll(SCROLLERS)) observer.observe(element);
  };
  // The theme wraps tables once the document has loaded.
  if (document.readyState === "complete") watch();
  else addEventListener("load", watch);
}

function mark(element) {
  const scrolls = element.scrollWidth > element.clientWidth;
  if (scrolls) element.tabIndex = 0;
  element.classList.toggle("scrolls", scrolls && element.matches(TABLES));
}
