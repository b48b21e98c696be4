"""An episode for a person at a terminal."""
