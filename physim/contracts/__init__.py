"""The contracts of a world: programs, questions about them, and preparations."""
