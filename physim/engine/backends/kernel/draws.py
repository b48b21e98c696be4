"""The noise that `physim.engine.noise` defines, for a vector of cells at once."""

from physim.engine import noise
from physim.engine.backends.kernel.ir import Register

Key = tuple[Register, Register]


def sweep_key(noise_key: Key, tick: Register, sweep: Register) -> Key:
    first, second = noise_key
    tick, stride = _word(tick), _word(sweep + 1) * noise.GOLDEN
    return (
        _scramble(_scramble(tick + first, second), stride),
        _scramble(_scramble(tick + second, first), stride),
    )


def counters(first: Register, key: Register, lanes: int, step: int = 1) -> Register:
    """The unhashed words of every `step`th draw. The next draw's word is GOLDEN more."""
    steps = first.code.words([lane * step * noise.GOLDEN & noise.WORD for lane in range(lanes)])
    return (_word(first) * noise.GOLDEN + key).spread(lanes) + steps


def bell(words: Register, key: Register) -> Register:
    hashed = _scramble(words, key)
    pairs = (hashed & 0x00FF00FF) + (hashed >> 8 & 0x00FF00FF)
    total = ((pairs & 0xFFFF) + (pairs >> 16)).cast("sitofp", "float")
    return total.intrinsic("fma", noise.BELL_SCALE, -noise.BELL_MEAN * noise.BELL_SCALE)


def chance(words: Register, key: Register) -> Register:
    return (_scramble(words, key) >> 8).cast("sitofp", "float") * noise.CHANCE_SCALE


def _word(count: Register) -> Register:
    return count.cast("trunc", "i32")


def _scramble(word: Register, key: Register) -> Register:
    word = (word ^ word >> 16) * noise.MULTIPLIERS[0] ^ key
    word = (word ^ word >> 15) * noise.MULTIPLIERS[1]
    return word ^ word >> 16
