import json

import pytest

from physim.runs.execution.usage import set_aside, usage_in

PLAIN = {"input_tokens": 100, "cached_tokens": 60, "output_tokens": 7, "cost": 0.5}
CHAT = {"prompt_tokens": 50, "prompt_tokens_details": {"cached_tokens": 30}, "completion_tokens": 3}
CHAT |= {"cache_read_input_tokens": 30, "cache_creation_input_tokens": 5}
REPLY = {"extra": {"response": {"usage": CHAT}, "cost": 0.25}}
TURN = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 7}
CLAUDE = {"input_tokens": 30, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 10}


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(PLAIN, indent=1),
        json.dumps({"total_cost_usd": 0.5, "usage": CLAUDE | {"output_tokens": 7}}),
        lines({"type": "turn.started"}, {"usage": TURN}, {"cost": 0.5}) + '{"type": "cut sh',
        lines({"trajectory_format": "m", "messages": [{}, REPLY, REPLY]}, {"output_tokens": 1}),
    ],
    ids=["plain", "claude", "codex", "mini"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_form_gives_the_same_counts(tmp_path, text, encoding):
    (tmp_path / "usage.json").write_text(text, encoding, newline="\r\n")
    assert usage_in(tmp_path) == PLAIN


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("tokens: 5", "is not valid JSON"),
        ("[" * 100_000, "is not valid JSON"),
        ('{"tokens": 5}', "has no input_tokens"),
        ('{"input_tokens": "5"}', "input_tokens must be a number"),
        ('{"cost": NaN}', "cost must be a number"),
        ('{"output_tokens": -1}', "output_tokens must be a number"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_and_earlier_attempts_still_count(tmp_path, text, fault):
    for attempt in (json.dumps(PLAIN), json.dumps(PLAIN), text):
        set_aside(tmp_path)
        (tmp_path / "usage.json").write_text(attempt)
    usage = usage_in(tmp_path)
    assert usage.pop("warning").startswith(f"usage.json: {fault}")
    assert usage == {name: 2 * count for name, count in PLAIN.items()}
