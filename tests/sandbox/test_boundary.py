"""Each probe aims at the test's own file, listener or process. Controls run unconfined."""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import physim
from tests.sandbox.helpers import IDLE, failure_of, printed_by, start_python, status_of

SALT = "pepper-and-nutmeg"


def run_unconfined(code):
    subprocess.run([sys.executable, "-S", "-c", code], check=True, capture_output=True)


def assert_denied(sandbox, code):
    error = failure_of(sandbox, code)
    assert "PermissionError" in str(error)
    assert "no files, network or processes" in str(error)


@pytest.mark.parametrize(
    "probe",
    [
        "open(file).read()",
        "open(file, 'a').write('more')",
        "os.open(file, os.O_RDONLY | os.O_TRUNC)",
        "os.open(file, os.O_PATH)",
        "os.truncate(file, 0)",
        "os.chmod(file, 0o777)",
        "os.utime(file, (0, 0))",
        "os.rename(file, file + '.moved')",
        "os.link(file, file + '.linked')",
        "os.remove(file)",
        "open(file + '.new', 'w')",
        "os.listdir(os.path.dirname(file))",
    ],
)
def test_a_file_is_out_of_reach(sandbox, tmp_path, probe):
    file = tmp_path / "truth.txt"
    file.write_text("hidden")
    before = file.stat()
    code = f"import os; file = {str(file)!r}; {probe}"
    assert_denied(sandbox, code)
    assert (list(tmp_path.iterdir()), file.stat()) == ([file], before)
    run_unconfined(code)


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["tcp", "udp"])
def test_a_listener_is_out_of_reach(sandbox, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        hear = listener.accept if kind == socket.SOCK_STREAM else lambda: listener.recvfrom(9)
        code = (
            f"import socket; s = socket.socket(type={int(kind)}); "
            f"s.connect({listener.getsockname()}); s.send(b'hello')"
        )
        assert_denied(sandbox, code)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            hear()
        run_unconfined(code)
        listener.settimeout(30)
        heard, sender = hear()
        if kind == socket.SOCK_STREAM:
            heard.close()
        assert sender[0] == "127.0.0.1"


@pytest.mark.parametrize(
    "probe",
    [
        "os.fork()",
        "os.execv(sys.executable, command)",
        "os.posix_spawn(sys.executable, command, {})",
        "subprocess.run(command)",
    ],
)
def test_no_process_can_be_started(sandbox, probe):
    code = f"import os, subprocess, sys; command = [sys.executable, '-S', '-c', '']; {probe}"
    assert_denied(sandbox, code)
    run_unconfined(code)


def test_no_thread_can_be_started(sandbox):
    error = failure_of(sandbox, "import threading; threading.Thread().start()")
    assert "can't start new thread" in str(error)


def test_the_owner_cannot_be_signalled(sandbox):
    heard = []
    previous = signal.signal(signal.SIGUSR1, lambda *_: heard.append(True))
    try:
        code = f"import os; os.kill({os.getpid()}, {int(signal.SIGUSR1)})"
        assert_denied(sandbox, code)
        assert_denied(sandbox, f"import fcntl; fcntl.fcntl(0, fcntl.F_SETOWN, {os.getpid()})")
        assert not heard
        run_unconfined(code)
        assert heard
    finally:
        signal.signal(signal.SIGUSR1, previous)


def test_the_limits_cannot_be_lifted(sandbox):
    code = "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert "not allowed" in str(failure_of(sandbox, code))


def test_the_salt_is_nowhere_in_a_worker(sandbox):
    look = (
        "import os, sys\n"
        "print(dict(os.environ), sys.orig_argv)\n"
        "try: print(open('/proc/OWNER/environ').read())\n"
        "except PermissionError: print('denied')\n"
    )
    script = f"""
        import os
        from physim.sandbox import Sandbox
        look = {look!r}.replace("OWNER", str(os.getpid()))
        with Sandbox() as sandbox, sandbox.policy(look + {IDLE!r}, dials=2) as policy:
            print(policy.output, "=" * 5)
        exec(look)
    """
    environment = {"PHYSIM_SALT": SALT, "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    with start_python(script, env=environment) as owner:
        confined, unconfined = owner.communicate()[0].split("=====")
    assert "denied" in confined
    assert SALT not in confined
    assert unconfined.count(SALT) == 2


def test_the_package_is_neither_loaded_nor_readable(sandbox):
    package = Path(physim.__file__).parent
    assert (
        printed_by(sandbox, "import sys; print([m for m in sys.modules if 'physim' in m])") == "[]"
    )
    assert_denied(sandbox, f"open({str(package / '__init__.py')!r})")
    assert_denied(sandbox, f"import os; os.listdir({str(package / 'presets')!r})")
    importing = f"import sys; sys.path.append({str(package.parent)!r}); import physim"
    assert "No module named 'physim'" in str(failure_of(sandbox, importing))


def test_the_folders_that_a_wheel_is_installed_in_are_not_readable(sandbox):
    base = {"base": sys.base_prefix, "platbase": sys.base_prefix}
    for folder in {sysconfig.get_path("purelib"), sysconfig.get_path("purelib", vars=base)}:
        if Path(folder).is_dir():
            assert_denied(sandbox, f"import os; os.listdir({folder!r})")


def test_a_worker_holds_no_privilege_and_only_its_two_pipes(sandbox):
    body = """
import os, stat
def kind(descriptor):
    try: return stat.filemode(os.fstat(descriptor).st_mode)[0]
    except OSError: return ""
print(os.getpid(), "".join(map(kind, range(1024))))
"""
    with sandbox.policy(body + IDLE, dials=2) as policy:
        pid, kinds = policy.output.split()
        status = status_of(pid)
    assert kinds == "cccpp"
    assert (int(status["CapPrm"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
