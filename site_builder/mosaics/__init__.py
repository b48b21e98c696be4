"""The mosaic track on the site: stored draws, each described from its own preset."""
