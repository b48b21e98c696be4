"""How runs and worlds show themselves in a notebook. The engine loads this on first use."""
