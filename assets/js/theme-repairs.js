// Two habits of the theme, for which it has no setting.

// It turns the page on these keys, which would end a game or a run. It listens on the window, so
// they are stopped just short of that.
document.addEventListener("keydown", (event) => {
  if (["n", "p", ".", ","].includes(event.key)) event.stopPropagation();
});

// It puts each code block's copy button in a <nav>, which a screen reader lists as a landmark.
for (const block of document.querySelectorAll("pre")) {
  const demote = () => block.querySelector("nav")?.setAttribute("role", "none");
  new MutationObserver(demote).observe(block, { childList: true });
  demote();
}
