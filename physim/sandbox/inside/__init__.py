"""Runs beside the agent's code. It imports only the standard library, numpy, SciPy and itself."""
