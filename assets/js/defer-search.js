// The theme fetches and indexes the whole search corpus on every page, and has no setting to
// wait. This classic script runs before it, and holds that one request until search has focus.

{
  const wanted = new Promise((resolve) => {
    addEventListener("focusin", ({ target }) => target.closest?.(".md-search") && resolve());
  });
  const { open, send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    if (String(address).endsWith("/search_index.json")) {
      this.send = () => wanted.then(() => send.call(this));
    }
    return open.call(this, method, address, ...rest);
  };
}
