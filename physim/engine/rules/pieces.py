"""Cuts a long sweep into pieces, since LLVM's time grows with the square of a function's length."""

from typing import NamedTuple

from physim.engine.rules.tracing import Instruction, Sweep


class Piece(NamedTuple):
    sweep: Sweep
    """A step `handed` reads the place that its detail gives, which an earlier piece has written."""
    places: tuple[int, ...]
    """Where each of its results is handed on."""


def cut(sweep: Sweep, length: int) -> tuple[list[Piece], list[int]]:
    """Pieces of about this many steps, and the place in which each result ends up."""
    steps, results = sweep.steps, set(sweep.results)
    needed = results | {
        used
        for at, step in enumerate(steps)
        for used in step.operands
        if steps[used].operands and used // length < at // length
    }
    places = {at: place for place, at in enumerate(sorted(needed))}
    pieces = []
    for first in range(0, len(steps), length):
        span = range(first, min(first + length, len(steps)))
        own: list[Instruction] = []
        moved: dict[int, int] = {}
        for at in span:
            for used in steps[at].operands:
                if used not in moved:
                    # What is merely read can be read again.
                    moved[used], earlier = len(own), steps[used]
                    own += [
                        Instruction("handed", (), places[used]) if earlier.operands else earlier
                    ]
            moved[at] = len(own)
            own.append(steps[at]._replace(operands=tuple(moved[n] for n in steps[at].operands)))
        handed = [at for at in span if at in places]
        piece = Sweep(tuple(own), tuple(moved[at] for at in handed))
        pieces.append(Piece(piece, tuple(places[at] for at in handed)))
    return pieces, [places[at] for at in sweep.results]
