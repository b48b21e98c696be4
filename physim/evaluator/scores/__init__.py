"""Grading an episode, its report, and the references that it is judged against."""
