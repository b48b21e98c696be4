"""Many episodes: their execution, records and reports."""
