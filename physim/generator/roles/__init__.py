"""Roles that a kind can take in a draw, beside the plain one of `Mechanism`."""
