"""Runs the engine on curated seeds and writes the static site."""
