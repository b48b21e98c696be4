"""Life on a Python set, written to be obviously right. It shares no code with the package."""

from collections import Counter

AROUND = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


class NaiveLife:
    def __init__(self, cells):
        self.cells = {(int(x), int(y)) for x, y in cells}
        self.ever = set(self.cells)
        self.changes = 0

    def flip(self, x, y):
        self.cells ^= {(x, y)}
        self.ever.add((x, y))
        self.changes += 1

    def advance(self, generations=1):
        for _ in range(generations):
            old = self.cells
            counts = Counter((x + dx, y + dy) for x, y in old for dx, dy in AROUND)
            self.cells = {cell for cell, n in counts.items() if n == 3 or (n == 2 and cell in old)}
            self.changes += len(self.cells ^ old)
            self.ever |= self.cells

    @property
    def area(self):
        if not self.ever:
            return 0
        xs, ys = zip(*self.ever, strict=True)
        return (max(xs) - min(xs) + 1) * (max(ys) - min(ys) + 1)


def as_set(cells):
    return set(map(tuple, cells.tolist()))
