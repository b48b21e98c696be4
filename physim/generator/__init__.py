"""Draws a world's laws from a public grammar, and keeps those that are fair to ask about."""
