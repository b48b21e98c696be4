import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from typer.testing import CliRunner

from physim.cli.main import app
from physim.errors import PhysimError
from site_builder.serve import site_server
from tests.site.fixtures import SUB_PATH, served


@pytest.mark.parametrize(
    ("wanted", "status", "body", "described"),
    [
        ("bytes=2-4", 206, b"234", "bytes 2-4/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=-2", 206, b"89", "bytes 8-9/10"),
        ("bytes=8-99", 206, b"89", "bytes 8-9/10"),
        ("bytes=10-", 416, b"", "bytes */10"),
        ("lines=1-2", 200, b"0123456789", None),
    ],
)
def test_range_requests(tmp_path, wanted, status, body, described):
    (tmp_path / SUB_PATH).mkdir(parents=True)
    (tmp_path / SUB_PATH / "film.mp4").write_bytes(b"0123456789")
    with served(tmp_path / SUB_PATH) as address:
        connection = HTTPConnection(urlsplit(address).netloc)
        connection.request("GET", f"/{SUB_PATH}/film.mp4", headers={"Range": wanted})
        reply = connection.getresponse()
        assert (reply.status, reply.read()) == (status, body)
    assert reply.headers["Content-Range"] == described
    assert reply.headers["Content-Type"] == "video/mp4"


def test_a_port_in_use_is_named(tmp_path):
    with site_server(tmp_path, 0) as first, pytest.raises(PhysimError, match="--port"):
        site_server(tmp_path, first.server_port)


def test_serving_a_folder_with_no_site_says_how_to_build_one(tmp_path):
    result = CliRunner().invoke(app, ["site", "serve", "--out", str(tmp_path)])
    assert "physim site build" in str(result.exception)


def test_a_missing_address_gets_the_sites_own_page_whose_link_leads_home(site_folder):
    with site_server(site_folder, 0) as server:
        threading.Thread(target=server.handle_request).start()
        connection = HTTPConnection("127.0.0.1", server.server_port)
        connection.request("GET", "/no/such/page/")
        reply = connection.getresponse()
        assert reply.status == 404 and b'<a href="/">home page</a>' in reply.read()
