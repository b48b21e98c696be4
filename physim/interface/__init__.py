"""What an agent sees: programs, messages and contracts. Nothing here loads the engine."""
