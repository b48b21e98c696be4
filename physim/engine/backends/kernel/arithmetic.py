"""Prints a lowered sweep's steps as LLVM, for one vector of cells. The caller writes the loop."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from physim.engine.backends.kernel import draws
from physim.engine.backends.kernel.ir import Array, Function, Register, vector
from physim.engine.backends.kernel.reads import FLOAT, Reads, pass_function
from physim.engine.rules.lowering import uniform_steps
from physim.engine.rules.operations import primitive
from physim.engine.rules.pieces import cut
from physim.engine.rules.tracing import Instruction, Sweep

MOST_STEPS_IN_ONE_PIECE = 3000
STEPS_IN_A_PIECE = 600
# Past this many constants, AVX2's sixteen registers spill. LLVM then does worse than if all but a
# few are plainly read from memory.
_MOST_CONSTANTS_IN_REGISTERS = 10
_CONSTANTS_KEPT_IN_REGISTERS = 5


class Arithmetic:
    """Making it writes all that is the same in every cell."""

    def __init__(self, code: Function, sweep: Sweep, reader: Callable[[Function], Reads]) -> None:
        self.code, self.sweep, self._reader, self.reads = code, sweep, reader, reader(code)
        self.grid, self.lanes = self.reads.grid, self.reads.lanes
        self.uniform: dict[int, Register] = {}
        self.in_memory: dict[int, Array] = {}
        self._is_long = len(sweep.steps) > MOST_STEPS_IN_ONE_PIECE
        if not self._is_long:
            self._hoist()

    def results(self, cell: Register, words: Register) -> Iterator[tuple[int, int, Register]]:
        """Each result's number and value, for each part of the row.

        It comes as soon as it is known, since storing it at once frees its register.
        """
        return self._in_pieces(cell, words) if self._is_long else self._at_once(cell, words)

    def _in_pieces(self, cell: Register, words: Register) -> Iterator[tuple[int, int, Register]]:
        code, lanes = self.code, self.lanes
        pieces, ends = cut(self.sweep, STEPS_IN_A_PIECE)
        handed = code.allocate(lanes * sum(len(piece.places) for piece in pieces))
        for number, piece in enumerate(pieces):
            own = pass_function(f"piece{number}", cell.type, words.type, "ptr")
            own_cell, own_words, pointer = own.parameters[-3:]
            steps = Arithmetic(own, piece.sweep, self._reader)
            for result, _, value in steps._at_once(own_cell, own_words):
                Array(pointer, FLOAT)[lanes * piece.places[result]] = value
            code.call(own, *code.parameters, cell, words, handed.pointer)
        return ((number, 0, handed.vector(lanes * at, lanes)) for number, at in enumerate(ends))

    def _at_once(self, cell: Register, words: Register) -> Iterator[tuple[int, int, Register]]:
        grid, lanes = self.grid, self.lanes
        moved = cache(lambda planes: planes + cell)
        load = cache(lambda planes, offset: moved(planes).vector(offset, lanes))

        def compute(step: Instruction, part: int) -> Register:
            if step.operands:
                operands = (
                    self.in_memory[at].vector(0, lanes)
                    if at in self.in_memory
                    else values[part][at]
                    for at in step.operands
                )
                result: Register = primitive(step.op).llvm(*operands)
                return result
            if step.op == "handed":
                return Array(self.code.parameters[-1], FLOAT).vector(lanes * step.detail, lanes)
            if step.op in ("bell", "chance"):
                draw = draws.bell if step.op == "bell" else draws.chance
                return draw(words + self._draws[step, part], self.reads.key_b)
            loaded: Register = load(*self._planes[step, part])
            return loaded

        values = [dict(self.uniform) for _ in range(grid.parts)]
        numbers_of: dict[int, list[int]] = {}
        for number, at in enumerate(self.sweep.results):
            numbers_of.setdefault(at, []).append(number)
        for at, step in enumerate(self.sweep.steps):
            for part, known in enumerate(values):
                if at not in known:
                    known[at] = compute(step, part)
                yield from ((number, part, known[at]) for number in numbers_of.get(at, ()))

    def _hoist(self) -> None:
        steps, uniform = self.sweep.steps, self.uniform
        for at in sorted(uniform_steps(self.sweep)):
            step = steps[at]
            if step.operands:
                uniform[at] = primitive(step.op).llvm(*(uniform[used] for used in step.operands))
            elif step.op == "number":
                uniform[at] = self.code.constant(vector("float", self.lanes), step.detail)
            else:
                uniform[at] = self.reads.scalar(step).spread(self.lanes)
        self._draws: dict[tuple[Instruction, int], Register | int] = {}
        self._planes: dict[tuple[Instruction, int], tuple[Array, int]] = {}
        for at, step in enumerate(steps):
            for part in () if step.operands or at in uniform else range(self.grid.parts):
                if step.op in ("bell", "chance"):
                    self._draws[step, part] = self.reads.draws(step, part)
                elif step.op != "handed":
                    self._planes[step, part] = self.reads.plane(step, part)
        per_cell = (step for at, step in enumerate(steps) if at not in uniform)
        uses = Counter(used for step in per_cell for used in step.operands if used in uniform)
        if self.lanes == 8 and self.grid.parts > 1 and len(uses) > _MOST_CONSTANTS_IN_REGISTERS:
            rarer = [at for at, _ in uses.most_common()[_CONSTANTS_KEPT_IN_REGISTERS:]]
            self.in_memory = dict(
                zip(rarer, self.code.in_memory([uniform[at] for at in rarer]), strict=True)
            )
