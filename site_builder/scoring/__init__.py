"""The data and figures of the scoring page."""
