"""The salt: the secret from which every random stream of a private world derives."""

import hashlib
import os
import secrets
from functools import lru_cache

SALT_VARIABLE = "PHYSIM_SALT"


def new_salt() -> str:
    return secrets.token_hex(32)


def salt_from_environment() -> str:
    """The salt, or "" for public practice worlds."""
    return os.environ.get(SALT_VARIABLE, "")


@lru_cache(maxsize=16)
def salt_fingerprint(salt: str) -> str | None:
    """A public name for a salt, slow to compute so that a weak salt is dear to guess."""
    if not salt:
        return None
    secret = salt.encode(errors="surrogateescape")
    return hashlib.scrypt(secret, salt=b"physim salt", n=2**13, r=8, p=1, dklen=8).hex()
