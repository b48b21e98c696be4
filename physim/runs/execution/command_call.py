"""One attempt by a command at an episode: its folder, its server, its limits, and how it ended."""

import os
import secrets
import shlex
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from physim.adapters.shell import handout
from physim.adapters.shell.handout import CLIENT, PROMPT, SETTINGS
from physim.environments.protocol import Json, Send
from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.host.files import replacing
from physim.interface.process import Child
from physim.runs.execution.agent_call import MAX_ERROR, Confinement, Ending
from physim.runs.execution.command_spec import keys_of, shown_command
from physim.runs.execution.usage import set_aside, usage_in
from physim.runs.records.keys import text_without, with_keys_hidden
from physim.runs.records.workspace import entries_in, remove_entry, small_files

DEFAULT_SECONDS, SECONDS_AFTER_FINISH = 4 * 3600, 300
MAX_PRINTED, MAX_FOLDER_BYTES, MAX_FILES = 200_000_000, 2_000_000_000, 100_000
_UNAVAILABLE = 75  # EX_TEMPFAIL
_LOOK_SECONDS = 0.2
# The launcher keeps the pipe by which it learns that this process has died.
_SHELL = ("/bin/sh", "-c", 'exec /bin/sh -c "$0" </dev/null >&2')


def call_command(
    command: str,
    episode: Episode,
    handle: Send,
    folder: Path,
    seconds: float | None,
    confinement: Confinement,
) -> Ending:
    from physim.adapters.mcp import http
    from physim.adapters.mcp.served import OpenEpisode

    served, token = OpenEpisode(handle, episode.export_data), secrets.token_urlsafe(24)
    is_resumed = bool(episode.transcript.entries)
    with http.on_loopback({token: served}, episode.tools_off) as url:
        prompt = handout.prompt_text(episode.tools_off, shlex.quote(sys.executable), is_resumed)
        settings = handout.settings_text(url, token)
        _furnish(folder, {PROMPT: prompt, CLIENT: handout.client_text(), SETTINGS: settings})
        child = Child(
            command,
            program=_SHELL,
            launcher=confinement.launcher,
            folder=folder,
            variables=confinement.variables | _variables(url, token, folder),
            seconds=seconds or DEFAULT_SECONDS,
        )
        try:
            excess = _watch(child, folder, lambda: episode.phase == "finished")
        finally:
            child.close()
            served.withdraw()
    output = text_without(child.output.decode(errors="replace"), [token, *keys_of(command)])
    ending = Ending(output=output, details=details_of(command, folder))
    is_silent = not (served.was_called or is_resumed)
    if excess:
        ending.status, ending.error = "agent_failed", f"The command was stopped, since {excess}."
    elif child.code != 0 or is_silent:
        # One that fails before any call, as with a wrong key, has seen nothing that it could shun.
        is_unplayed = child.code == _UNAVAILABLE or (child.code and not served.was_called)
        ending.status = "infrastructure_failed" if is_unplayed else "agent_failed"
        last = output.strip().rpartition("\n")[2]
        error = f"The command {child.exit_reason}{', and never called a tool' * is_silent}."
        ending.error = (f"{error} Its last line: {last}" if last else error)[:MAX_ERROR]
    return with_keys_hidden(ending, keys_of(command), "details")


def details_of(command: str, folder: Path) -> Json:
    return {"command": shown_command(command), **usage_in(folder)}


def keep_files(command: str, folder: Path, home: Path) -> None:
    """Copies the small files that the command wrote, without any key, to stand by its record."""
    keys = keys_of(command)
    shutil.rmtree(home, ignore_errors=True)
    for name, content in small_files(folder).items():
        if name not in (PROMPT, CLIENT, SETTINGS):
            text = text_without(content.decode(errors="surrogateescape"), keys)
            # Its path may be too long here, which must not cost the episode its record.
            with suppress(PhysimError), replacing(home / name) as scratch:
                scratch.write_bytes(text.encode(errors="surrogateescape"))


def _furnish(folder: Path, files: dict[str, str]) -> None:
    set_aside(folder)
    for name, text in files.items():
        remove_entry(folder / name)
        (folder / name).write_text(text, "utf-8")


def _variables(url: str, token: str, folder: Path) -> dict[str, str | None]:
    others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    direct = others if others == "*" else ",".join(filter(None, [others, "127.0.0.1"]))
    own = {"PHYSIM_URL": url, "PHYSIM_TOKEN": token, "PWD": str(folder), "OLDPWD": None}
    # So that a script which is kept elsewhere can import lab.py.
    own["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(folder)]))
    return own | {"no_proxy": direct, "NO_PROXY": direct}


def _watch(child: Child, folder: Path, is_finished: Callable[[], bool]) -> str | None:
    """Waits for its end, or for the limit that it passes. A full folder loses its large files."""
    pause, last_unfinished = _LOOK_SECONDS, time.monotonic()
    while True:
        has_ended, began = child.wait(pause), time.monotonic()
        if excess := _excess_in(folder):
            child.close()
            _keep_only_small_files(folder)
            return excess
        if child.bytes_printed > MAX_PRINTED:
            return f"it printed over {MAX_PRINTED:,} bytes"
        if has_ended:
            return None
        if not is_finished():
            last_unfinished = began
        elif began - last_unfinished > SECONDS_AFTER_FINISH:
            return f"it still ran {SECONDS_AFTER_FINISH:g} s after finish"
        pause = max(_LOOK_SECONDS, 10 * (time.monotonic() - began))


def _excess_in(folder: Path) -> str | None:
    size = 0
    for number, (_, status) in enumerate(entries_in(folder), 1):
        if (size := size + 512 * status.st_blocks) > MAX_FOLDER_BYTES:
            return f"its folder held over {MAX_FOLDER_BYTES:,} bytes"
        if number > MAX_FILES:
            return f"its folder held over {MAX_FILES:,} files"
    return None


def _keep_only_small_files(folder: Path) -> None:
    """Or a run of many such episodes would fill the disk."""
    kept = {up for name in small_files(folder) for up in (folder / name / "_").parents}
    for path, _ in entries_in(folder):
        if path not in kept:
            remove_entry(path)
