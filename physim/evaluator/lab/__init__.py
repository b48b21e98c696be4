"""What the tools work on: experiments, analyses and trials of an agent's code."""
