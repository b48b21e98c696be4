"""An episode for a person at a terminal."""

from physim.cli.terminal.game import play_in_terminal

__all__ = ["play_in_terminal"]
