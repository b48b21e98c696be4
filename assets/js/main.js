// Mounts each element with data-widget="name" from widgets/name.js, once the visitor nears it.

import { create } from "./dom.js";
import { markScrollers } from "./scrollers.js";

async function mount(element) {
  if (element.dataset.state) return;
  element.dataset.state = "loading";
  try {
    const widget = await import(`./widgets/${element.dataset.widget}.js`);
    await widget.mount(element);
    element.dataset.state = "ready";
  } catch (error) {
    element.dataset.state = "failed";
    const message = `This part of the page could not load: ${error.message}`;
    element.prepend(create("p", { className: "note problem" }, message));
    console.error(error);
  }
}

function mountWithin(rootMargin) {
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        mount(target);
      }
    },
    { rootMargin },
  );
  for (const element of document.querySelectorAll("[data-widget]")) observer.observe(element);
}

// Until the visitor scrolls, only what is on screen loads. After that the page looks ahead.
mountWithin("0px");
addEventListener("scroll", () => mountWithin("600px"), { once: true, passive: true });
markScrollers();
