// A live world loads only once it is in view, so a share link must first bring it there.

function scrollToLink() {
  if (!/^#run(=|%3D)/i.test(location.hash)) return;
  document.querySelector('[data-widget="live"]').scrollIntoView();
}

addEventListener("hashchange", scrollToLink);
scrollToLink();
