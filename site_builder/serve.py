"""A local server for the built site. It answers range requests, so that films can seek."""

import re
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

from physim.errors import PhysimError

_RANGE = re.compile(r"bytes=(\d{1,18})?-(\d{1,18})?")


class _Handler(SimpleHTTPRequestHandler):
    # Some systems' registries call scripts plain text, which browsers refuse as modules.
    extensions_map: ClassVar[dict[str, str]] = {".js": "text/javascript"}  # type: ignore[misc]

    def do_GET(self) -> None:
        wanted = _RANGE.fullmatch(self.headers.get("Range", ""))
        file = Path(self.translate_path(self.path))
        if wanted and any(wanted.groups()) and file.is_file():
            self._send_part(file, *wanted.groups())
        else:
            super().do_GET()

    def _send_part(self, file: Path, start: str | None, end: str | None) -> None:
        content = file.read_bytes()
        size = len(content)
        first = int(start) if start else max(0, size - int(end or 0))
        part = content[first : int(end) + 1 if start and end else size]
        if part:
            self.send_response(HTTPStatus.PARTIAL_CONTENT)
            self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{size}")
        else:
            self.send_response(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            self.send_header("Content-Range", f"bytes */{size}")
        self.send_header("Content-Type", self.guess_type(file))
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        page = Path(self.directory, "404.html")
        if code == HTTPStatus.NOT_FOUND and page.is_file():
            self.error_message_format = page.read_text(encoding="utf-8").replace("%", "%%")
        super().send_error(code, message, explain)

    def end_headers(self) -> None:
        self.send_header("Accept-Ranges", "bytes")
        # A rebuild shows at the next reload.
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Stays quiet: one page makes dozens of requests."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def finish_request(self, request: Any, client_address: Any) -> None:
        # A browser drops a film's connection whenever the visitor seeks.
        with suppress(ConnectionError):
            super().finish_request(request, client_address)


def site_server(folder: Path, port: int) -> ThreadingHTTPServer:
    """A server of `folder` on loopback, bound but not started. Port 0 picks a free one."""
    try:
        return _Server(("127.0.0.1", port), partial(_Handler, directory=str(folder.absolute())))
    except OSError as error:
        raise PhysimError(f"port {port}: {error.strerror}. Choose another with --port.") from None
