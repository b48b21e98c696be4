"""On PYTHONPATH, this keeps a harness and its children on loopback, and logs where they connect."""

import os
import sys

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def _watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0]:
        host = arguments[0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    log = os.open(os.environ["HOSTS_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(log, f"{host}\n".encode())
    os.close(log)
    if host not in LOOPBACK:
        raise OSError(f"tests stay on loopback, and {host} is not")


sys.addaudithook(_watch)
# uvloop connects without telling the hook. Without it, harnesses use asyncio's own loop.
sys.modules["uvloop"] = None

if os.environ.get("WITHOUT_LANDLOCK"):
    from physim.sandbox.inside import landlock

    def _absent():
        raise OSError("no Landlock, as on macOS or under gVisor")

    landlock.version = _absent
