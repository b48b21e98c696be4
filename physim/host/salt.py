"""The salt: the secret from which every random stream of a private world derives.

Files that may be shared name a salt by its fingerprint. The salt itself is kept with the user's
data, where only they can read it.
"""

import hashlib
import json
import logging
import os
import re
import secrets
from functools import lru_cache
from pathlib import Path

from physim.errors import PhysimError, quoted
from physim.host.files import data_folder, read_text, replacing

SALT_VARIABLE = "PHYSIM_SALT"
FORMAT, VERSION = "physim-salt", 1
_MAX_FILE_BYTES = 1_000_000


def new_salt() -> str:
    keep_salt(salt := secrets.token_hex(32))
    return salt


def named_salt(salt: str | None = None) -> str | None:
    """The one given, or else PHYSIM_SALT. An empty one asks for practice, and None for nothing."""
    if not isinstance(salt, str | None):
        raise PhysimError(f"salt: must be text, not {type(salt).__name__}")
    return os.environ.get(SALT_VARIABLE) if salt is None else salt


def chosen_salt(salt: str | None = None) -> str:
    """The salt for something new: the one named, or else "" for public practice worlds."""
    return named_salt(salt) or ""


@lru_cache(maxsize=16)
def salt_fingerprint(salt: str) -> str | None:
    """A public name for a salt, slow to compute so that a weak salt is dear to guess."""
    if not salt:
        return None
    secret = salt.encode(errors="surrogateescape")
    return hashlib.scrypt(secret, salt=b"physim salt", n=2**13, r=8, p=1, dklen=8).hex()


def keep_salt(salt: str) -> None:
    """Where it cannot be kept, work goes on, since the user still holds it."""
    if not (fingerprint := salt_fingerprint(salt)) or _kept(fingerprint) is not None:
        return
    try:
        with replacing(_path(fingerprint)) as scratch:
            scratch.chmod(0o600)
            with scratch.open("w", encoding="utf-8") as file:
                json.dump({"format": FORMAT, "version": VERSION, "salt": salt}, file)
                file.flush()
                os.fsync(file.fileno())
    except PhysimError as error:
        logging.getLogger("physim").warning("Note: save this salt yourself. %s", error)


def find_salt(fingerprint: str | None, played: object) -> str:
    """The salt under which a run or a transcript was `played`."""
    if fingerprint == salt_fingerprint(present := chosen_salt()):
        return present
    if (salt := _kept(fingerprint) if fingerprint else "") is None:
        raise PhysimError(
            f"{played}: was played with another salt, {quoted(fingerprint)}, which is not kept "
            f"on this machine. Put it in {SALT_VARIABLE}."
        )
    return salt


def only_salt(fingerprints: set[str | None], played: object) -> str:
    """The salt with which to carry on in a folder whose episodes have these fingerprints."""
    if len(fingerprints) > 1:
        names = ", ".join(sorted(quoted(each) if each else "none" for each in fingerprints))
        raise PhysimError(
            f"{played}: holds episodes of several salts ({names}). Put one in {SALT_VARIABLE}, "
            "or set that to nothing for none. `physim salt FINGERPRINT` prints a salt."
        )
    return find_salt(next(iter(fingerprints), None), played)


def _kept(fingerprint: str) -> str | None:
    """None if it is absent or damaged."""
    if not re.fullmatch(r"[0-9a-f]{16}", fingerprint):  # It comes from a file, and names one.
        return None
    try:
        salt = json.loads(read_text(_path(fingerprint), _MAX_FILE_BYTES))["salt"]
        return salt if isinstance(salt, str) and salt_fingerprint(salt) == fingerprint else None
    except (ValueError, KeyError, TypeError):
        return None


def _path(fingerprint: str) -> Path:
    return data_folder("salts") / f"{fingerprint}.json"
