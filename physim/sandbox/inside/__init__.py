"""What runs beside the agent's code. It imports only the standard library, numpy and itself."""
