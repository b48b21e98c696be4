"""What a scripted model says in the stored conversations, before and after they are cut off."""

from types import SimpleNamespace

from tests.adapters.model import Model

CALLS = [
    ("run", {"program": [{"t": 30, "u": [1] * 6}]}),
    ("analyse", {"code": "print(len(experiments))"}),
    ("run", {"program": [{"t": 20, "u": [-1] * 6}]}),
    ("ready", {"confirm": True}),
    ("answer", {"answers": [{"id": 0, "mean": 0.5}]}),
    ("finish", {}),
]
CUT_AT = 2
EVAL = "eval --agent llm --model scripted --option retries=0 --worlds D0 --workers 1 --out cut-off"


def scripted_model(cut=None):
    """With `cut`, it calls that in place of a reply at turn `CUT_AT`, and sends its status."""

    def act(messages):
        turn = sum(message["role"] == "assistant" for message in messages)
        if cut and turn == CUT_AT:
            return cut()
        calls = CALLS[turn : turn + 1]
        return [SimpleNamespace(name=name, sent=sent, is_retry=False) for name, sent in calls]

    return Model(act)
