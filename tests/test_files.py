import pytest

from physim.errors import PhysimError
from physim.host.files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_is_honoured_and_lines_end_alike(tmp_path, encoding):
    (path := tmp_path / "text").write_bytes("\ufeffé\r\nb\rc\n".encode(encoding))
    assert read_text(path, 100) == "é\nb\nc\n"


@pytest.mark.parametrize(
    ("raw", "fault"),
    [(b"caf\xe9 = 1", "is not UTF-8 text, at byte 3"), (b"\xff\xfea", "is not UTF-16-LE text")],
)
def test_invalid_bytes_are_refused_with_their_place(tmp_path, raw, fault):
    (path := tmp_path / "text").write_bytes(raw)
    with pytest.raises(PhysimError, match=fault):
        read_text(path, 100)
