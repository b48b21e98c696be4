"""The episode viewer, for the site's pages and for `physim replay --html`."""
