"""Sixteen float32 cells as one numba value.

Kernels are written in these operations rather than left to the loop vectoriser, so they are SIMD
by construction, nothing is promoted to float64, and rounding does not depend on compiler choices.
LLVM splits the vectors on processors with narrower registers.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from physim.engine import noise
from physim.engine.backends.grid import LANES
from physim.engine.rules.operations import ROOT_HALF_BITS

FLOATS = ir.VectorType(ir.FloatType(), LANES)
WORDS = ir.VectorType(ir.IntType(32), LANES)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


lanes = LanesType()
# Untyped, since numba's stubs count the typing context as an argument of each call.
_intrinsic: Any = intrinsic


def _floats(number: float) -> Any:
    return ir.Constant(FLOATS, [float(number)] * LANES)


def _words(number: int) -> Any:
    return ir.Constant(WORDS, [number] * LANES)


def _spread(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _words(0))


def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    signature = ir.FunctionType(FLOATS, [FLOATS] * 3)
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fma.v{LANES}f32")
    return builder.call(function, [a, b, c])


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), b, a)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), b, a)


def _unary(name: str) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        signature = ir.FunctionType(FLOATS, [FLOATS])
        called = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v16f32")
        return builder.call(called, [value])

    return _operation(lanes(lanes), emit)


def _comparison(sign: str) -> Any:
    return _operation(
        _binary,
        lambda builder, a, b: builder.select(
            builder.fcmp_ordered(sign, a, b), _floats(1), _floats(0)
        ),
    )


def _two_to(builder: Any, value: Any) -> Any:
    biased = builder.bitcast(builder.fadd(value, _floats(2**23 + 127)), WORDS)
    return builder.bitcast(builder.shl(biased, _words(23)), FLOATS)


def _from_root_half(builder: Any, value: Any) -> Any:
    return builder.sub(builder.bitcast(value, WORDS), _words(ROOT_HALF_BITS))


def _exponent(builder: Any, value: Any) -> Any:
    return builder.sitofp(builder.ashr(_from_root_half(builder, value), _words(23)), FLOATS)


def _mantissa(builder: Any, value: Any) -> Any:
    fraction = builder.and_(_from_root_half(builder, value), _words(0x7FFFFF))
    return builder.bitcast(builder.add(fraction, _words(ROOT_HALF_BITS)), FLOATS)


def _hash(builder: Any, counter: Any, first_key: Any, second_key: Any) -> Any:
    def fold(word: Any, shift: int) -> Any:
        return builder.xor(word, builder.lshr(word, _words(shift)))

    base = builder.add(builder.mul(counter, counter.type(noise.GOLDEN)), first_key)
    steps = ir.Constant(WORDS, [lane * noise.GOLDEN & noise.WORD for lane in range(LANES)])
    word = builder.add(_spread(builder, base), steps)
    word = builder.mul(fold(word, 16), _words(noise.MULTIPLIERS[0]))
    word = builder.xor(word, _spread(builder, second_key))
    return fold(builder.mul(fold(word, 15), _words(noise.MULTIPLIERS[1])), 16)


def _bell(builder: Any, *counter_and_key: Any) -> Any:
    word, mask = _hash(builder, *counter_and_key), _words(0x00FF00FF)
    pairs = builder.add(builder.and_(word, mask), builder.and_(builder.lshr(word, _words(8)), mask))
    summed = builder.add(builder.and_(pairs, _words(0xFFFF)), builder.lshr(pairs, _words(16)))
    shift = _floats(-noise.BELL_MEAN * noise.BELL_SCALE)
    return _fused(builder, builder.sitofp(summed, FLOATS), _floats(noise.BELL_SCALE), shift)


def _chance(builder: Any, *counter_and_key: Any) -> Any:
    high_bits = builder.lshr(_hash(builder, *counter_and_key), _words(8))
    return builder.fmul(builder.sitofp(high_bits, FLOATS), _floats(noise.CHANCE_SCALE))


def _total(builder: Any, value: Any) -> Any:
    for half in (8, 4, 2, 1):
        partners = ir.Constant(WORDS, [lane ^ half for lane in range(LANES)])
        value = builder.fadd(value, builder.shuffle_vector(value, value, partners))
    return builder.extract_element(value, ir.IntType(32)(0))


def _operation(signature: Any, emit: Callable[..., Any]) -> Any:
    """A function for compiled code, whose body is the LLVM that `emit(builder, *args)` writes."""
    typed = signature, lambda context, builder, _, arguments: emit(builder, *arguments)
    # numba counts the named arguments of a definition, so each arity needs its own.
    definitions = {
        1: lambda context, a: typed,
        2: lambda context, a, b: typed,
        3: lambda context, a, b, c: typed,
    }
    return _intrinsic(definitions[len(signature.args)])


_binary = lanes(lanes, lanes)
_ternary = lanes(lanes, lanes, lanes)
_draw = lanes(types.uint32, types.uint32, types.uint32)

spread = _operation(lanes(types.float32), _spread)
total = _operation(types.float32(lanes), _total)
add = _operation(_binary, ir.IRBuilder.fadd)
subtract = _operation(_binary, ir.IRBuilder.fsub)
multiply = _operation(_binary, ir.IRBuilder.fmul)
divide = _operation(_binary, ir.IRBuilder.fdiv)
minimum = _operation(_binary, _minimum)
maximum = _operation(_binary, _maximum)
absolute, sqrt, floor = _unary("fabs"), _unary("sqrt"), _unary("floor")
two_to, exponent, mantissa = (_operation(lanes(lanes), f) for f in (_two_to, _exponent, _mantissa))
negate = _operation(lanes(lanes), ir.IRBuilder.fneg)
fused = _operation(_ternary, _fused)
less, less_equal, equal = map(_comparison, ("<", "<=", "=="))
where = _operation(
    _ternary,
    lambda builder, test, a, b: builder.select(builder.fcmp_ordered("!=", test, _floats(0)), a, b),
)
bell = _operation(_draw, _bell)
chance = _operation(_draw, _chance)
before = _operation(
    lanes(types.int32),
    lambda builder, count: builder.uitofp(
        builder.icmp_signed("<", ir.Constant(WORDS, list(range(LANES))), _spread(builder, count)),
        FLOATS,
    ),
)
"""1 in the first `count` lanes, and 0 in the rest."""


def _address(context: Any, builder: Any, memory_type: Any, memory: Any, offset: Any) -> Any:
    if isinstance(memory_type, types.Array):
        memory = context.make_array(memory_type)(context, builder, memory).data
    return builder.bitcast(builder.gep(memory, [offset], inbounds=True), FLOATS.as_pointer())


@_intrinsic
def load(typing_context: Any, memory: Any, offset: Any) -> Any:
    """Sixteen floats from an array or pointer, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, memory, *arguments), align=4, typ=FLOATS)

    return lanes(memory, types.intp), emit


@_intrinsic
def store(typing_context: Any, memory: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, memory, *arguments[:2]), align=4)

    return types.void(memory, types.intp, lanes), emit


@_intrinsic
def call_sweep(typing_context: Any, address: Any, buffers: Any, key: Any) -> Any:
    """Calls a compiled sweep by address, so that one compiled loop serves every family."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = [
            context.make_array(buffers.dtype)(context, builder, array).data
            for array in cgutils.unpack_tuple(builder, arguments[1])
        ]
        values = pointers + cgutils.unpack_tuple(builder, arguments[2])
        function = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(arguments[0], function.as_pointer()), values)

    return types.void(types.uintp, buffers, types.UniTuple(types.uint32, 2)), emit
