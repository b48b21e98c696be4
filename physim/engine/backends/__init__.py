"""What runs a traced rule: the compiled kernel, the NumPy reference, and JavaScript."""
