from physim.presets import builtin_ids
from physim.runs.execution.selection import parse_options, parse_seeds, parse_worlds
from physim.runs.records.folder import record_path


def test_seeds_are_merged_and_ordered():
    seeds = parse_seeds("7, 0-2,2-3,1")
    assert (list(seeds), len(seeds)) == ([0, 1, 2, 3, 7], 5)


def test_worlds_by_id_track_or_all():
    assert [s.id for s in parse_worlds("c4, evolution,E1")] == ["C4", "E0", "E1", "E2"]
    assert sorted(subject.id for subject in parse_worlds("all")) == builtin_ids()


def test_options_are_json_or_else_text():
    options = parse_options(["max-turns=40", "model=a=b", 'tags=["x"]', "odd=NaN"])
    assert options == {"max_turns": 40, "model": "a=b", "tags": ["x"], "odd": "NaN"}


def test_any_name_gets_a_folder_of_its_own_inside_the_run(tmp_path):
    names = ["../up", "a/b", "a:b", "Guess", "guess", "..", "x" * 200, "名前"]
    folders = [record_path(tmp_path, name, "D0", 0).parent.parent.resolve() for name in names]
    assert {folder.parent for folder in folders} == {tmp_path.resolve()}
    assert len({folder.name.lower() for folder in folders}) == len(names)
