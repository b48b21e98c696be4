"""Playing episodes: which agents and worlds, in which processes, and resuming."""
