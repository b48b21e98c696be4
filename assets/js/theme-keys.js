// The theme turns the page on these keys, which would end a game or a run, and has no setting
// against that. It listens on the window, so they are stopped just short of it.

document.addEventListener("keydown", (event) => {
  if (["n", "p", ".", ","].includes(event.key)) event.stopPropagation();
});
