"""Worlds that a preset states as equations. Loading one runs none of its text as code."""
