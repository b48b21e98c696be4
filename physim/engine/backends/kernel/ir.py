"""Writes LLVM's text form from ordinary Python arithmetic.

llvmlite's own builder takes longer to print a large rule than LLVM takes to compile it. No
instruction here allows reordering or contraction, so every processor gives the same bits.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partialmethod
from typing import Any

import numpy as np

_TYPES = {"f4": "float", "f8": "double", "u4": "i32", "i8": "i64", "u8": "i64"}
_FLOAT_OPCODES = {"add": "fadd", "sub": "fsub", "mul": "fmul", "sdiv": "fdiv", "srem": "frem"}


def vector(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>"


@dataclass(slots=True, eq=False)
class Register:
    """A number or a vector. Operators write an instruction, and plain numbers take its type."""

    code: Function
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def is_float(self) -> bool:
        return "float" in self.type or "double" in self.type

    @property
    def lanes(self) -> int:
        return int(self.type[1:].split()[0])

    def like(self, value: Register | float) -> Register:
        return value if isinstance(value, Register) else self.code.constant(self.type, value)

    def _arithmetic(self, opcode: str, other: Register | float) -> Register:
        opcode = _FLOAT_OPCODES[opcode] if self.is_float else opcode
        return self.code.emit(self.type, f"{opcode} {self}, {self.like(other).name}")

    def _compare(self, floats: str, integers: str, other: Register | float) -> Register:
        test = f"fcmp {floats}" if self.is_float else f"icmp {integers}"
        return self.code.emit(self._of("i1"), f"{test} {self}, {self.like(other).name}")

    __add__ = partialmethod(_arithmetic, "add")
    __sub__ = partialmethod(_arithmetic, "sub")
    __mul__ = partialmethod(_arithmetic, "mul")
    __truediv__ = partialmethod(_arithmetic, "sdiv")
    __mod__ = partialmethod(_arithmetic, "srem")
    __and__ = partialmethod(_arithmetic, "and")
    __or__ = partialmethod(_arithmetic, "or")
    __xor__ = partialmethod(_arithmetic, "xor")
    __lshift__ = partialmethod(_arithmetic, "shl")
    __rshift__ = partialmethod(_arithmetic, "lshr")
    signed_shift = partialmethod(_arithmetic, "ashr")
    __lt__ = partialmethod(_compare, "olt", "slt")
    __le__ = partialmethod(_compare, "ole", "sle")
    __gt__ = partialmethod(_compare, "ogt", "sgt")
    equals = partialmethod(_compare, "oeq", "eq")
    differs = partialmethod(_compare, "one", "ne")

    def __neg__(self) -> Register:
        return self.code.emit(self.type, f"fneg {self}") if self.is_float else self * -1

    def select(self, then: Register, otherwise: Register | float) -> Register:
        return self.code.emit(then.type, f"select {self}, {then}, {then.like(otherwise)}")

    def at_most(self, limit: Register | float) -> Register:
        return (self > limit).select(self.like(limit), self)

    def at_least(self, limit: Register | float) -> Register:
        return (self < limit).select(self.like(limit), self)

    def cast(self, opcode: str, element: str) -> Register:
        return self.code.emit(self._of(element), f"{opcode} {self} to {self._of(element)}")

    def intrinsic(self, name: str, *others: Register | float) -> Register:
        """One of LLVM's exactly rounded functions, on a vector of float32."""
        operands = [self, *map(self.like, others)]
        callee = f"{self.type} @llvm.{name}.v{self.lanes}f32"
        self.code.declarations.add(f"declare {callee}({', '.join(o.type for o in operands)})")
        return self.code.emit(self.type, f"call {callee}({', '.join(map(str, operands))})")

    def spread(self, lanes: int) -> Register:
        alone = vector(self.type, 1)
        return self.code.emit(alone, f"bitcast {self} to {alone}").shuffled([0] * lanes)

    def shuffled(self, lanes: Sequence[int], further: Register | None = None) -> Register:
        result = re.sub(r"\d+", str(len(lanes)), self.type, count=1)
        operands = self, further or self, self.code.words(lanes)
        return self.code.emit(result, "shufflevector {}, {}, {}".format(*operands))

    def first_lane(self) -> Register:
        return self.code.emit(self.type.split()[-1][:-1], f"extractelement {self}, i32 0")

    def _of(self, element: str) -> str:
        return f"{self.type.rpartition(' ')[0]} {element}>" if "<" in self.type else element


@dataclass(frozen=True)
class Array:
    """Memory that holds a NumPy type. Nothing checks bounds."""

    pointer: Register
    dtype: np.dtype[Any]
    size: Any = None

    def __add__(self, index: Register | int) -> Array:
        return Array(self._address(index, self.dtype.itemsize), self.dtype, self.size)

    def __getitem__(self, index: Register | int) -> Register:
        """Counts are widened, so that all indices have one type."""
        value = self._load(index, _TYPES[self.dtype.str[1:]])
        return value.cast("zext", "i64") if value.type == "i32" else value

    def __setitem__(self, index: Register | int, value: Register) -> None:
        """A vector fills as many places as it has lanes."""
        self.pointer.code.write(f"store {value}, {(self + index).pointer}, align 4")

    def vector(self, index: Register | int, lanes: int) -> Register:
        return self._load(index, vector("float", lanes))

    def member(self, name: str) -> Register:
        """A member of the first record."""
        assert self.dtype.fields
        dtype, offset, *_ = self.dtype.fields[name]
        return Array(self._address(offset, 1), dtype)[0]

    def _load(self, index: Register | int, type: str) -> Register:
        return self.pointer.code.emit(type, f"load {type}, {(self + index).pointer}, align 4")

    def _address(self, index: Register | int, step: int) -> Register:
        text = index if isinstance(index, Register) else f"i64 {index}"
        return self.pointer.code.emit("ptr", f"getelementptr [{step} x i8], {self.pointer}, {text}")


class Variable:
    """A value that changes inside loops and branches."""

    def __init__(self, initial: Register) -> None:
        self._code, self._type = initial.code, initial.type
        self._slot = self._code.new_name()
        self._code.slots.append(f"{self._slot} = alloca {self._type}")
        self.value = initial

    @property
    def value(self) -> Register:
        return self._code.emit(self._type, f"load {self._type}, ptr {self._slot}")

    @value.setter
    def value(self, value: Register) -> None:
        self._code.write(f"store {value}, ptr {self._slot}")


class Function:
    """A function being written, which returns nothing."""

    def __init__(self, name: str, *parameter_types: str) -> None:
        self.name = name
        self.declarations: set[str] = set()
        self.slots: list[str] = []
        self.callees: list[Function] = []
        self._lines: list[str] = []
        self._names = 0
        self.parameters = [Register(self, type, self.new_name()) for type in parameter_types]

    def __str__(self) -> str:
        head = f"define dso_local void @{self.name}({', '.join(map(str, self.parameters))}) #0 {{"
        return "\n".join([head, *self.slots, *self._lines, "ret void\n}"])

    def new_name(self) -> str:
        self._names += 1
        return f"%v{self._names}"

    def write(self, line: str) -> None:
        self._lines.append(line)

    def emit(self, type: str, instruction: str) -> Register:
        result = Register(self, type, self.new_name())
        self.write(f"{result.name} = {instruction}")
        return result

    def constant(self, type: str, number: float) -> Register:
        element = type.split()[-1].removesuffix(">")
        text = str(int(number)) if element.startswith("i") else _hexadecimal(number, element)
        return Register(self, type, text if element == type else f"splat ({element} {text})")

    def words(self, numbers: Sequence[int]) -> Register:
        text = ", ".join(f"i32 {number}" for number in numbers)
        return Register(self, vector("i32", len(numbers)), f"<{text}>")

    def allocate(self, floats: int) -> Array:
        """Room on the stack."""
        table = Array(Register(self, "ptr", self.new_name()), np.dtype(np.float32))
        self.slots.append(f"{table.pointer.name} = alloca [{floats} x float], align 64")
        return table

    def in_memory(self, vectors: Sequence[Register]) -> list[Array]:
        """Copies them to the stack, where LLVM must read them afresh at each use."""
        table = self.allocate(len(vectors) * vectors[0].lanes)
        places = [table + number * value.lanes for number, value in enumerate(vectors)]
        for place, value in zip(places, vectors, strict=True):
            place[0] = value
        self.write(f'call void asm sideeffect "", "r,~{{memory}}"({table.pointer})')
        return places

    def call(self, callee: Register | Function, *arguments: Register) -> None:
        """Calls an address, or another function of the module."""
        if isinstance(callee, Function):
            if callee not in self.callees:
                self.callees.append(callee)
            name = f"@{callee.name}"
        else:
            name = callee.cast("inttoptr", "ptr").name
        self.write(f"call void {name}({', '.join(map(str, arguments))})")

    def leave(self) -> None:
        self.write(f"ret void\n{self.new_name()[1:]}:")

    @contextmanager
    def when(self, condition: Register) -> Iterator[None]:
        inside, after = self.new_name(), self.new_name()
        self.write(f"br {condition}, label {inside}, label {after}\n{inside[1:]}:")
        yield
        self.write(f"br label {after}\n{after[1:]}:")

    def range(
        self, start: Register | int, stop: Register | int, step: Register | int = 1
    ) -> Iterator[Register]:
        """A loop, whose body is written once. `stop` must be a whole number of steps away."""
        index = Variable(self.constant("i64", 0).like(start))
        body = self.new_name()
        with self.when(index.value.differs(stop)):
            self.write(f"br label {body}\n{body[1:]}:")
            yield index.value
            index.value += step
            with self.when(index.value.differs(stop)):
                self.write(f"br label {body}\n{self.new_name()[1:]}:")


def module(functions: Iterable[Function]) -> str:
    functions = [each for function in functions for each in (function, *function.callees)]
    declarations = sorted({line for function in functions for line in function.declarations})
    attributes = 'attributes #0 = { nounwind "min-legal-vector-width"="512" }'
    return "\n".join([*map(str, functions), *declarations, attributes])


def _hexadecimal(number: float, element: str) -> str:
    with np.errstate(over="ignore"):
        rounded = float(np.float32(number)) if element == "float" else number
    return f"0x{struct.pack('>d', rounded).hex()}"
