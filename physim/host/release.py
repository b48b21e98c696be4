"""The release that this copy of physim is."""

__version__ = "0.3.0"
