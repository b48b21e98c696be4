import re

import pytest
from PIL import Image

from physim.errors import PhysimError
from physim.runs.reports.results import Results
from physim.runs.suites import SUITES
from tests.runs.support import made_up, physim, saved

LONG = "llm(max_turns=100, model=tiny-1)"


def played():
    own = [record for record in SUITES["quick-1"].baselines() if record.agent == "lookup"]
    model = {"agent": LONG, "entry": "llm", "options": {"max_turns": 100, "model": "tiny-1"}}
    return [r.model_copy(update=who) for who in (model, {"agent": "mine"}) for r in own]


def test_agents_and_baselines_are_chosen_and_named(tmp_path):
    choice = ["--only", LONG, "--only", "Guess, lookup", "--label", "guess=Guess"]
    choice += ["--label", f"{LONG}=Tiny", "--against", "guess", "--csv", tmp_path / "a.csv"]
    printed = physim("report", saved(tmp_path / "run", *played()), *choice).stdout
    assert all(name in printed for name in ("Tiny", "Guess (shipped)", "lookup (shipped)"))
    assert not re.search("mine|theorist|llm|several agents", printed)
    assert len((tmp_path / "a.csv").read_text("utf-8").splitlines()) == 1 + 9


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"only": "mime"}, "--only: no agent .*Did you mean mine"),
        ({"only": "lookup"}, "only shipped baselines"),
        ({"labels": {"nobody": "x"}}, "--label: no agent"),
        ({"labels": {"mine": " "}}, "--label: must have"),
        ({"labels": {"mine": "lookup"}}, "the same name"),
    ],
)
def test_a_bad_choice_is_refused(choice, message):
    with pytest.raises(PhysimError, match=message):
        repr(Results(played(), **choice))


def test_a_figure_has_short_labels_and_three_formats(tmp_path):
    figure = Results(played()).figure()
    assert ">tiny-1<" in figure and "max_turns" not in figure
    assert figure == Results(played()).figure()
    for name in ("a.svg", "a.PDF", "a.png"):
        figure.save(tmp_path / name)
    assert (tmp_path / "a.svg").read_text("utf-8") == figure
    pdf = (tmp_path / "a.PDF").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.format == "PNG" and picture.width > 1000
    with pytest.raises(PhysimError, match=r"must end in \.svg, \.pdf or \.png"):
        physim("report", tmp_path, "--figure", tmp_path / "a.jpg")


def test_every_table_has_a_label_of_its_own_and_fits_a_page():
    records = [made_up(agent=f"a{n % 5}", world=f"W{n // 5}") for n in range(90)]
    text = Results(records).to_latex("My results_2")
    labels = re.findall(r"\\label\{(.*?)\}", text)
    assert len(set(labels)) == len(labels) == text.count(r"\begin{table}")
    assert {"tab:my-results-2-headline", "tab:my-results-2-worlds-3"} <= set(labels)
    assert max(table.count("\n") for table in text.split(r"\bottomrule")[:-1]) < 50


def test_the_three_shares_tell_not_looking_from_bad_modelling(tmp_path):
    def agent(name, *verdicts, **changes):
        keys = ("found", "explored")
        findings = [{"kind": "clock"} | dict(zip(keys, each, strict=False)) for each in verdicts]
        return made_up(agent=name, findings=findings, **changes)

    results = Results(
        [
            agent("good", (True, True), (False, False), (None, True), prediction=0.9),
            agent("bad", (False, True), (False, False), (None, True), prediction=0.3),
            agent("idle", (True, False), (False, False), prediction=0.2),
            agent("unjudged", (True,), (False,), prediction=0.1),
        ]
    )
    assert [" ".join(row.values()) for row in results.tables.tables["Mechanisms"]] == [
        "good 50% 0% 50% 50%",
        "bad 50% 50% 0% 50%",
        "idle 50% 0% 50% 0%",
        "unjudged – – 50% –",
    ]
    assert [row["mechanisms_explored"] for row in results.episodes()] == [None, 0, 1, 1]
    results.write_html(tmp_path / "page.html", truth=True)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(f"{words}: clock" in page for words in ("Unexplored", "not found", "Missed"))
