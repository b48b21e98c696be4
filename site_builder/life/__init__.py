"""The films, figures and data of the CA Gas page."""

from pathlib import Path

# Made by: physim life baselines --json > site_builder/life/scores.json
SCORES_FILE = Path(__file__).with_name("scores.json")
