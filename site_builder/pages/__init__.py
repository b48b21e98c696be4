"""One module per kind of page. Each has `pages(site: Site) -> list[Page]`."""
