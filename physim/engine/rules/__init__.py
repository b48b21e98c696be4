"""From a cell rule to straight-line code: tracing, the table of operations, and lowering."""
