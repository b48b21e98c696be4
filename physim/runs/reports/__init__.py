"""From records to means, tables and pages."""
