"""Mending text that a model meant as JSON or as code, where it has one sensible meaning."""

import ast
import json
import re
import textwrap
from typing import Any

# Strings come first, so that nothing inside one is taken for a token. Their closing quotes are
# optional, which keeps the scan linear.
_TOKEN = re.compile(
    r"""  "(?:[^"\\]|\\.)*+"?  |  '(?:[^'\\]|\\.)*+'?
        | ,(?=\s*+[\]})])  |  [()]  |  (?P<word>[\w.+%-]++)(?P<colon>\s*+:)?""",
    re.VERBOSE | re.DOTALL,
)
_AS_JSON = {",": "", "(": "[", ")": "]", "True": "true", "False": "false", "None": "null"}
_FENCE = re.compile(r"(?:(?P<before>[^#`]*+)`{3,}+|\s*+~{3,}+)[\w+ ]*+\s*+")
_TRIPLE_QUOTE = re.compile("\"\"\"|'''")


def as_strict_json(text: str) -> str:
    """Python's spellings, bare keys, trailing commas and numbers such as +1 or .5, as JSON's."""
    return _TOKEN.sub(_token_as_json, text)


def _token_as_json(match: re.Match[str]) -> str:
    token = match[0]
    if match["colon"]:
        return f'"{match["word"]}":'
    try:
        value: Any = ast.literal_eval(token) if token[0] == "'" else float(token)
    except (ValueError, SyntaxError):
        return _AS_JSON.get(token, token)
    return token.removeprefix("+") if re.fullmatch(r"[-+]?[1-9]\d*|0", token) else json.dumps(value)


def fenced_blocks(text: str) -> list[str]:
    """The text in each Markdown fence, closed or not, or the whole text if it has none."""
    parts: list[list[str]] = [[]]
    in_string = False
    for line in text.split("\n"):
        if not in_string and (fence := _FENCE.fullmatch(line)):
            parts[-1].append(fence["before"] or "")
            parts.append([])
        else:
            parts[-1].append(line)
            in_string ^= len(_TRIPLE_QUOTE.findall(line)) % 2 == 1
    texts = ["\n".join(part) for part in parts]
    # With nothing after it, a lone fence closed a block whose opening was left out.
    return [block.rstrip() for block in texts[1::2] if block.strip()] or texts[:1]


def unindented(code: str) -> str:
    first = next((line for line in code.split("\n") if line.strip()), "")
    return textwrap.dedent(code) if first[:1].isspace() else code
