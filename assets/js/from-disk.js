// On a page that was opened from disk, a browser runs no module, and shows a folder in place of its
// index.html. This classic script leaves the page as it is without JavaScript, and mends its links.

if (location.protocol === "file:") {
  document.documentElement.className = "no-js from-disk";
  for (const link of document.querySelectorAll("a[href]")) {
    if (link.protocol === "file:" && link.pathname.endsWith("/")) link.pathname += "index.html";
  }
}
