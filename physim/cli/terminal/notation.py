"""Programs as a person types them: `hold 50 0=1 2=-0.5; wait 100; repeat 3 (hold 5 all=1)`."""

import math
import re
from collections.abc import Iterable

from physim.errors import PhysimError, quoted, suggestion
from physim.interface.program import MAX_NESTING, Segment, hold, ramp, repeat

STEPS = ("hold", "wait", "ramp", "repeat")


def number(word: str) -> float:
    try:
        value = float(word.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise PhysimError(f"{quoted(word)} is not a number. Write numbers like -0.5.")
    return value


def count(word: str, what: str, least: int = 1, most: int | None = None) -> int:
    """A whole number, which is `what` ("a gauge") in messages."""
    if re.fullmatch(r"[0-9]{1,12}", word) and least <= int(word) <= (
        10**12 if most is None else most
    ):
        return int(word)
    span = f"from {least} up" if most is None else f"from {least} to {most}"
    found = f", not {quoted(word)}" if word else ""
    raise PhysimError(f"Expected {what}, a whole number {span}{found}.")


def parse_steps(text: str, dials: int) -> list[Segment]:
    words = re.findall(r"[;()]|[^\s;()]+", re.sub(r"\s*=\s*", "=", text.lower()))
    steps = _steps(words, dials, depth=0)
    if words:
        raise PhysimError("There is a ) with no ( before it.")
    return steps


def _steps(words: list[str], dials: int, depth: int) -> list[Segment]:
    """Takes steps from the front of `words`, up to a closing bracket or the end."""
    steps = []
    while words and words[0] != ")":
        if (name := words.pop(0)) == ";":
            continue
        if name not in STEPS:
            known = f"Steps are {', '.join(STEPS)}."
            raise PhysimError(f"{quoted(name)} is not a step.{suggestion(name, STEPS)} {known}")
        arguments = []
        while words and words[0] not in (*STEPS, ";", "(", ")"):
            arguments.append(words.pop(0))
        first, *rest = arguments or [""]
        if name == "repeat":
            times = count(first, "how many times to repeat")
            steps.append(repeat(times, _bracketed([*rest] or words, dials, depth + 1)))
        else:
            steps.append(_step(name, count(first, f"the ticks to {name}"), rest, dials))
    return steps


def _bracketed(words: list[str], dials: int, depth: int) -> list[Segment]:
    if depth > MAX_NESTING:
        raise PhysimError(f"Repeats nest at most {MAX_NESTING} deep.")
    steps = _steps(words, dials, depth) if words and words.pop(0) == "(" else []
    if not steps or not words:
        raise PhysimError("A repeat has its steps in brackets: repeat 3 (hold 10 0=1; wait 40)")
    words.pop(0)
    return steps


def _step(name: str, ticks: int, words: list[str], dials: int) -> Segment:
    if name == "wait" and words:
        raise PhysimError("wait takes only its ticks. To set dials, use hold.")
    if name != "ramp":
        return hold(ticks, _setting(words, dials))
    if "to" not in words:
        raise PhysimError("A ramp goes from one setting to another: ramp 200 0=-1 to 0=1")
    middle = words.index("to")
    return ramp(ticks, _setting(words[:middle], dials), _setting(words[middle + 1 :], dials))


def _setting(words: list[str], dials: int) -> list[float]:
    values = " ".join(words).replace(",", " ").strip("[]").split()
    if len(values) == dials and not any("=" in value for value in values):
        return [number(value) for value in values]
    setting = [0.0] * dials
    for word in filter(None, (word.strip(",") for word in words)):
        named, equals, value = word.partition("=")
        if not equals:
            raise PhysimError(
                f"{quoted(word)} names no dial. Write 0=1 to set dial 0 to 1, all=1 for every "
                f"dial, or all {dials} values in a row."
            )
        for dial in map(str, range(dials)) if named == "all" else named.split(","):
            setting[count(dial, "a dial", 0, dials - 1)] = number(value)
    return setting


def written(segments: Iterable[Segment]) -> str:
    """The program in the notation that `parse_steps` reads."""
    return "; ".join(map(_written_step, segments))


def _written_step(segment: Segment) -> str:
    if "repeat" in segment:
        return f"repeat {segment['repeat']} ({written(segment['program'])})"
    if "u" not in segment:
        ends = (_written_setting(segment[end]) for end in ("u_start", "u_end"))
        return f"ramp {segment['t']} {' to '.join(ends)}"
    if not any(segment["u"]):
        return f"wait {segment['t']}"
    return f"hold {segment['t']} {_written_setting(segment['u'])}"


def _written_setting(setting: list[float]) -> str:
    if len(set(setting)) == 1:
        return f"all={setting[0]:g}"
    groups: dict[float, list[str]] = {}
    for dial, value in enumerate(setting):
        groups.setdefault(value, []).append(str(dial))
    return " ".join(f"{','.join(dials)}={value:g}" for value, dials in groups.items() if value)
