"""A transcript played again: to check its score, or to see what the world did."""
