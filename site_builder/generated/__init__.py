"""The generated track on the site: an atlas of draws, each described from its own preset."""
