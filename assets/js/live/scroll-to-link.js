// A live world loads only once it is in view, so a share link must first bring it there.

function scrollToLink() {
  if (!location.hash.startsWith("#run=")) return;
  document.querySelector('[data-widget="live"]').scrollIntoView();
}

addEventListener("hashchange", scrollToLink);
scrollToLink();
