"""Many episodes: scheduling, records and reports."""
