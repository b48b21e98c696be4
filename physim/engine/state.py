"""Everything that changes as a world runs."""

import zipfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from physim.errors import PhysimError
from physim.host.files import replacing

FORMAT = 1
MAX_BYTES = 256 * 2**20


@dataclass(frozen=True, eq=False)
class State:
    """A moment of one world. Running from it leaves it as it is, so it can be reused."""

    fields: NDArray[np.float32]
    """Fields by rows by columns, in the order of the world's `field_names`."""
    apparatus: NDArray[np.float64]
    clock_phases: NDArray[np.float64]
    tick: int
    noise_key: tuple[int, int]
    identity: str
    """That of the world to which it belongs. A file holds it under the key `laws`."""
    carried: NDArray[np.float32] | None = None
    """Planes that the rule keeps for itself, such as what rounding left out of a field."""

    def save(self, path: str | PathLike[str]) -> None:
        arrays = {"laws" if key == "identity" else key: x for key, x in vars(self).items()}
        arrays = {key: x for key, x in arrays.items() if x is not None}
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, format=FORMAT, **arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            if size > MAX_BYTES:
                raise PhysimError(f"{path}: is over the limit of {MAX_BYTES:,} bytes")
            with np.load(path) as saved:
                if int(saved["format"]) != FORMAT:
                    raise PhysimError(f"{path}: format {saved['format']} needs a newer physim")
                first, second = saved["noise_key"].tolist()
                return cls(
                    saved["fields"].astype(np.float32),
                    saved["apparatus"].astype(np.float64),
                    saved["clock_phases"].astype(np.float64),
                    int(saved["tick"]),
                    (first, second),
                    str(saved["laws"]),
                    saved["carried"].astype(np.float32) if "carried" in saved else None,
                )
        except PhysimError:
            raise
        except OSError as error:
            raise PhysimError(f"{path}: cannot be read: {error.strerror}") from None
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
            raise PhysimError(f"{path}: is not a saved state, or is damaged") from None
