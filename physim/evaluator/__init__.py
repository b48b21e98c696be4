"""The evaluator's side of an episode: contracts, truth and scores. Agents never import it."""

from physim.evaluator.episode import Episode
from physim.evaluator.scores.report import Report

__all__ = ["Episode", "Report"]
