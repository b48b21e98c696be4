"""The method for worlds with many gauges: a small model for each variable, joined by delays."""
