import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from physim.errors import PhysimError
from physim.life import parse_pattern, read_pattern, write_pattern
from physim.life.rle import encode
from tests.life.naive import as_set

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
RUNS = "bo$2bo$3o!"
CLEAN = {
    "rle": f"#N Glider\n#C Café, x = 9!\nx = 3, y = 3, rule = B3/S23\n{RUNS}\n",
    "macrocell": "[M2] (golly 3.3)\n#R B3/S23\n#C Café\n$$$$$$$.*$\n..*$***$\n4 0 1 0 2\n",
    "plaintext": "!Name: Glider\n!\n.O.\n..O\nOOO\n",
    "life 1.05": "#Life 1.05\n#D A glider\n#N\n#P 0 0\n.*\n..*\n#P 0 2\n***\n",
    "life 1.06": "#Life 1.06\n1 0\n2 1\n0 2\n1 2\n2 2\n",
}
SAVED = {
    "as is": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "no last newline": lambda text: text.strip().encode(),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "indented": lambda text: ("  " + text.replace("\n", "\n  ")).encode(),
    "upper case": lambda text: text.upper().encode(),
    "lower case": lambda text: text.lower().encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", CLEAN)
def test_files_as_people_save_them_read_like_clean_ones(kind, saved, tmp_path):
    path = tmp_path / "pattern.txt"
    path.write_bytes(SAVED[saved](CLEAN[kind]))
    assert as_set(read_pattern(path)) == GLIDER


@pytest.mark.parametrize(
    "text",
    [
        RUNS,
        f"x=3,y=3\n{RUNS} Any words, 3o$ here",
        *(f"x = 3, y = 3, rule = {rule}\n{RUNS}" for rule in ("23/3", "S23/B3", "b3s23", "Life")),
        f"#r 23/3\nx = 0, y = 0\n{RUNS}",
        "x = 3, y = 3\nb o $ 2\nbo\n#C between\n\n$3\no\n!",
        "x = 3, y = 3\n.A$2.A$3A!",
        "x = 3, y = 3\nbob$2bo$3o",
        RUNS[:-1],
        "#Life 1.05\n#P\n.*\n..*\n#P here\n***",
        "#Life 1.05\n#P 1\n*\n#P 0\n..*\n***",
        "#Life 1.05\n#R 23/3\n.*\n..*\n***",
        "1 0\n2\t1\n0 2\n1 2\n+2 2\n2 2",
    ],
)
def test_other_spellings(text):
    cells = parse_pattern(text)
    assert (as_set(cells), len(cells)) == (GLIDER, 5)


def test_positions_and_empty_rows_are_kept():
    assert as_set(parse_pattern("#CXRLE Pos=-5,7 Gen=3\nx=1,y=4\no3$o!")) == {(-5, 7), (-5, 10)}
    assert as_set(parse_pattern("#R -5 7\nx=1,y=1\no!")) == {(-5, 7)}
    assert as_set(parse_pattern("!Name\nO\n\nO")) == {(0, 0), (0, 2)}
    assert as_set(parse_pattern("#Life 1.05\n#P -3 4\n*\n#P 9 -9\n.*")) == {(-3, 4), (10, -9)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no pattern"),
        ("#C only a comment", "holds no pattern"),
        (f"x = 3, y = 3, rule = B36/S23\n{RUNS}", "line 1: the rule is 'B36/S23'"),
        (f"x = 3, y = 3, rule = B3/S23:T8,8\n{RUNS}", "'B3/S23:T8,8'"),
        (f"x = 3, y = 3, rule = 3/23\n{RUNS}", "'3/23'"),
        (f"#r 23/36\nx = 3, y = 3\n{RUNS}", "'23/36'"),
        ("#Life 1.05\n#R 125/36\n***", "line 2: the rule is '125/36'"),
        ("!Rule: B2/S\nOO", "'B2/S'"),
        (f"x = three, y = 3\n{RUNS}", "not an RLE header"),
        ("x = 3, y = 3\nbo$2bq$3o!", "line 2: 'q' is not RLE"),
        ("x = 3, y = 3\nbo$3!", "ends in a run count"),
        ("x = 3, y = 3\n0o!", "run count '0'"),
        ("x = 3, y = 3\n999999999o!", "999,999,999 live cells"),
        ("x = 3, y = 3\n" + "9" * 5000 + "$o!", "run count '9999"),
        ("x = 3, y = 3\n" + "999999999b" * 3 + "o!", "over the limit of 1,000,000,000"),
        (".O.\n.Z.", "line 2: 'Z'"),
        ("#Life 1.06\n1 2\n1.5 2", "line 3: '1.5 2'"),
        ("[M2]\n#R B36/S23", "line 2: the rule is 'B36/S23'"),
        ("[M2]\n*********$", "line 2: '*********$' is not a leaf"),
        ("[M2]\n*$", "ends in a leaf"),
        ("[M2]\n*$\n4 0 1 0", "line 3: '4 0 1 0' is neither"),
        ("[M2]\n*$\n4 0 2 0 0", "2 is not the number of an earlier node"),
        ("[M2]\n*$\n5 0 1 0 0", "earlier node of level 4"),
        ("[M2]\n1 0 1 1 1", "over two states"),
        ("[M2]\n59 0 0 0 0", "2^59 cells wide"),
        ("O\n" * 1_000_002, "over 1,000,000 lines"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_bad_patterns_are_refused_with_the_cause(text, cause):
    with pytest.raises(PhysimError) as refusal:
        parse_pattern(text)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    ["x = 3, y = 3\nbo$2bo", "x = 3, y = 3\nbo$2bo$3", "x = 3, y = 3", "[M2]\n*$\n**$\n4 0 0 0 1"],
)
def test_a_file_that_was_cut_short_is_not_taken_for_a_smaller_pattern(text):
    with pytest.raises(PhysimError, match="may be cut short"):
        parse_pattern(text)


def test_a_closed_pattern_may_be_smaller_than_its_header():
    assert as_set(parse_pattern("x = 3, y = 3\nbo$2bo!")) == {(1, 0), (2, 1)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(RUNS.encode())[:-6], "damaged or cut short"),
        (b"\x1f\x8b\x08" + bytes(range(40)), "damaged or cut short"),
        (gzip.compress(b" " * 2**20) * 1000, "over the limit of 16,777,216 bytes"),
    ],
    ids=["cut", "damaged", "a gigabyte"],
)
def test_bad_gzip_is_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "bad.rle.gz").write_bytes(content)
    with pytest.raises(PhysimError, match=cause):
        read_pattern(tmp_path / "bad.rle.gz")


def test_errors_name_the_file(tmp_path):
    (tmp_path / "picture.rle").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    for name in ("picture.rle", "absent.rle"):
        with pytest.raises(PhysimError, match=name):
            read_pattern(tmp_path / name)


COORDINATES = st.one_of(st.integers(-6, 6), st.integers(-(10**9), 10**9))


@settings(derandomize=True, deadline=None, database=None)
@given(st.sets(st.tuples(COORDINATES, COORDINATES), max_size=60))
def test_written_rle_reads_back_in_place(cells):
    text = encode(np.array(list(cells)).reshape(-1, 2))
    assert as_set(parse_pattern(text)) == cells
    assert max(map(len, text.splitlines())) <= 70


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [
                *"bo$!.O*#\n \t-,=19xy٣²\xa0\x0c",
                "#P ",
                "x=1,y=1\n",
                "#Life 1.06\n",
                "[M2]\n",
                "4 1 0 0 1\n",
            ]
        )
    )
)
def test_any_text_gives_cells_or_a_clear_error(pieces):
    try:
        assert parse_pattern("".join(pieces)).shape[1] == 2
    except PhysimError as error:
        assert "\n" not in str(error)


def test_a_pattern_too_wide_for_a_file_leaves_the_old_file(tmp_path):
    path = tmp_path / "old.rle"
    path.write_text(RUNS)
    with pytest.raises(PhysimError, match="cannot hold"):
        write_pattern(path, np.array([[0, 10**10]]))
    assert path.read_text() == RUNS
