"""Prints a preset's equations as LaTeX."""

import re
from collections.abc import Collection

from physim.equations.scope import Scope
from physim.equations.syntax import COMPARISONS, Call, Chain, Name, Node, Number
from physim.equations.system import System

GREEK = (
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|phi|chi|"
    "psi|omega|Gamma|Delta|Theta|Lambda|Sigma|Phi|Psi|Omega"
)
_SIGNS = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne", "<": r"\lt", ">": r"\gt"}
_ENCLOSING = {
    "sqrt": r"\sqrt{{{}}}",
    "abs": r"\left| {} \right|",
    "region_mean": r"\langle {} \rangle_{{\mathrm{{region}}}}",
    "lattice_mean": r"\langle {} \rangle",
    "floor": r"\left\lfloor {} \right\rfloor",
    "ceil": r"\left\lceil {} \right\rceil",
    "vector": r"\left( {}, {} \right)",
    "where": r"\begin{{cases}} {1} & \text{{if }} {0} \\ {2} & \text{{otherwise}} \end{{cases}}",
}
_ENDS_IN_A_WORD = re.compile(r"\\text\{[^}]*\}\S*$")
_DERIVATIVES = {
    "laplacian": r"\nabla^2",
    "d_dx": r"\partial_x",
    "d_dy": r"\partial_y",
    "grad": r"\nabla",
    "div": r"\nabla \cdot",
}
_KNOWN_TO_LATEX = ("exp", "log", "ln", "sin", "cos", "tan", "sinh", "cosh", "tanh", "min", "max")


def typeset(system: System) -> list[str]:
    """One equation each. Those of a regional rule come after a line that names its regions."""
    lines = typeset_scope(system, system)
    for name, scope in system.rules.items():
        regions = system.tables.rules[name].regions
        place = f"In region{'s' * (len(regions) > 1)} {', '.join(map(str, regions))}:"
        lines += [rf"\text{{{place}}}", *typeset_scope(system, scope)]
    return lines


def typeset_scope(system: System, scope: Scope) -> list[str]:
    """The rates, then the definitions and maps that they rest on."""
    printer, lines = _Printer(system.tables.all_fields), []
    for name, rate in scope.rates.items():
        line = rf"\partial_t {printer.name(name)} = {printer.whole(rate.tree)}"
        if scope.is_noisy(name):
            line += rf" + {printer.factor(scope.noises[name].tree)} \, \xi(t)"
        if limits := scope.tables.fields[name].limits:
            low, high = map(_number, limits)
            line += rf", \quad \text{{clipped to }} [{{{low}}}, {{{high}}}]"
        lines.append(line)
    # The lattice's lines also give all that the rules take from it.
    users = system.scopes if scope is system else [scope]
    used = [(user, expression) for user in users for expression in system.motions(user)]
    needed = {
        name for user, expression in used for name in (*user.needs(expression), expression.key)
    }
    read = {name for user, expression in used for name in user.reads(expression)}
    given = {n: each for n, each in scope.own_definitions.items() if needed & {n, each.key}}
    given |= {name: expression for name, expression in scope.maps.items() if name in read}
    return lines + [f"{printer.name(name)} = {printer.whole(given[name].tree)}" for name in given]


class _Printer:
    def __init__(self, fields: Collection[str]) -> None:
        self._fields = fields

    def name(self, name: str) -> str:
        """`k1`, `k_on`, `k_on_2` and `Du` get subscripts, and `beta` is a Greek letter."""
        if name[0] == "D" and name[1:] in self._fields:
            return f"D_{{{self.name(name[1:])}}}"
        if parts := re.fullmatch(r"([^\W\d_]+)(?:([0-9]+)|_([^\W_]+)(?:_([0-9]+))?)", name):
            stem, *subscripts = map(_word, filter(None, parts.groups()))
            return f"{stem}_{{{','.join(subscripts)}}}"
        return _word(name)

    def whole(self, node: Node) -> str:
        match node:
            case Number():
                return _number(node.value)
            case Name():
                return self.name(node.name)
            case Chain(kind="sum"):
                first, *others = node.arguments
                terms = zip(node.signs[1:], map(self.factor, others), strict=True)
                return " ".join([self.whole(first), *(f"{sign} {term}" for sign, term in terms)])
            case Chain():
                return self._product(node)
            case Call():
                return self._call(node)

    def factor(self, node: Node) -> str:
        loose = _is_sum(node) or _is_negative(node)
        return _bracketed(self.whole(node)) if loose else self.whole(node)

    def _tight(self, node: Node) -> str:
        """As the base of a power, or after a derivative."""
        text = self.whole(node)
        return text if isinstance(node, Name | Number) and "^" not in text else _bracketed(text)

    def _product(self, node: Chain) -> str:
        def side(sign: str) -> list[Node]:
            return [
                part for own, part in zip(node.signs, node.arguments, strict=True) if own == sign
            ]

        above, below = side("*"), side("/")
        minus = ""
        if isinstance(first := above[0], Call) and first.function == "negative":
            minus, above[0] = "-", first.arguments[0]
        if not below:
            return minus + self._factors(above)
        top, bottom = (self._factors(p) if p[1:] else self.whole(p[0]) for p in (above, below))
        return rf"{minus}\frac{{{top}}}{{{bottom}}}"

    def _factors(self, parts: list[Node]) -> str:
        text = self.factor(parts[0])
        for factor in map(self.factor, parts[1:]):
            needs_dot = re.match(r"[0-9]|\\frac|\\text", factor) or _ENDS_IN_A_WORD.search(text)
            text += rf" \cdot {factor}" if needs_dot else rf" \, {factor}"
        return text

    def _call(self, node: Call) -> str:
        function, first = node.function, node.arguments[0]
        if function == "negative":
            return f"-{self.factor(first)}"
        if function in ("^", "pow"):
            return f"{{{self._tight(first)}}}^{{{self.whole(node.arguments[1])}}}"
        if function in _DERIVATIVES:
            return f"{_DERIVATIVES[function]} {self._tight(first)}"
        if function == "dot":
            return r" \cdot ".join(map(self.factor, node.arguments))
        parts = [self.whole(part) for part in node.arguments]
        if function in COMPARISONS:
            return rf"\left[ {parts[0]} {_SIGNS[function]} {parts[1]} \right]"
        if function in _ENCLOSING:
            return _ENCLOSING[function].format(*parts)
        name = rf"\{function}" if function in _KNOWN_TO_LATEX else rf"\text{{{function}}}"
        return name + _bracketed(", ".join(parts))


def _number(value: float) -> str:
    digits, _, exponent = f"{value:.6g}".partition("e")
    if not exponent:
        return digits
    return ("" if digits == "1" else rf"{digits} \times ") + f"10^{{{int(exponent)}}}"


def _word(word: str) -> str:
    if re.fullmatch(GREEK, word):
        return rf"\{word}"
    is_symbol = word.isdigit() or (len(word) == 1 and word != "_")
    return word if is_symbol else rf"\text{{{word.replace('_', ' ')}}}"


def _is_sum(node: Node) -> bool:
    return isinstance(node, Chain) and node.kind == "sum"


def _is_negative(node: Node) -> bool:
    if isinstance(node, Chain):
        return _is_negative(node.arguments[0])
    return isinstance(node, Call) and node.function == "negative"


def _bracketed(text: str) -> str:
    return rf"\left( {text} \right)"
