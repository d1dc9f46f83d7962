"""The recipe file: JSON and arrays in one npz, never a pickle."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct, structs

from edge.arrays import Array
from edge.errors import EdgeError
from edge.files import printable, starter_for, write_atomically
from edge.inspection.anomaly import Anomaly
from edge.inspection.classify import Classify
from edge.inspection.locate import Locate
from edge.inspection.soundness import check_model, check_tradeoff
from edge.inspection.spectral import Spectral
from edge.models.tradeoff import Aim, Tradeoff

FORMAT = 1
MAX_UNPACKED_BYTES = 2**30
MAX_HEAD_BYTES = 32 * 2**20  # of its JSON, which names every taught picture
_HEAD = "recipe"
_NUMBERS = frozenset(map(np.dtype, (bool, np.uint8, np.int32, np.int64, np.float32, np.float64)))


class TaughtOn(Struct, frozen=True):
    """Where a recipe came from."""

    time: str  # UTC
    pictures: dict[str, int]  # for each class
    cross_validated: dict[str, float]
    credit: str = ""

    @classmethod
    def now(cls, pictures: Mapping[str, int], cross_validated: dict[str, float]) -> Self:
        return cls(datetime.now(UTC).isoformat(timespec="seconds"), dict(pictures), cross_validated)


class Recipe(Struct, kw_only=True, frozen=True):
    """All that a station needs to judge one product."""

    format: int = FORMAT
    model: Classify | Locate | Anomaly | Spectral
    taught_on: TaughtOn
    tradeoff: Tradeoff | None = None  # None where no part passes
    aim: Aim = Aim()  # what the model's threshold was set for

    def with_threshold(self, threshold: float) -> Self:
        return structs.replace(self, model=structs.replace(self.model, threshold=threshold))

    def expecting(self, incoming: float | None) -> Self:
        """For a line with this share of bad parts; with None, as it is."""
        return self if incoming is None else structs.replace(self, aim=structs.replace(self.aim, incoming=incoming))

    @property
    def task(self) -> str:
        return str(self.model.__struct_config__.tag)

    @property
    def passing(self) -> tuple[str, ...]:
        return self.model.passing

    @property
    def id(self) -> str:
        """A short hash of what decides the verdicts."""
        head, arrays = _split(self.model)
        digest = hashlib.sha256(head)
        for array in arrays.values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:12]


class _Version(Struct):
    format: int


def save_recipe(recipe: Recipe, path: str | Path) -> None:
    head, arrays = _split(recipe)
    packed = io.BytesIO()
    np.savez(packed, **{_HEAD: np.frombuffer(head, np.uint8)}, **arrays)  # type: ignore[arg-type]
    if packed.tell() > MAX_UNPACKED_BYTES:
        raise EdgeError(f"{printable(path)}: would be over {MAX_UNPACKED_BYTES >> 20} MB; use fewer features")
    write_atomically(path, packed.getvalue())


def read_recipe(path: str | Path) -> Recipe:
    """From a file or, where there is no file of that name, a starter recipe's name."""
    path = starter_for(path) or path
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise EdgeError(f"unpacks to over {MAX_UNPACKED_BYTES >> 20} MB, the limit; teach it again")
            if archive.getinfo(f"{_HEAD}.npy").file_size > MAX_HEAD_BYTES:
                raise EdgeError(f"has over {MAX_HEAD_BYTES >> 20} MB of text, the limit; teach it with fewer pictures")
        with np.load(path, allow_pickle=False) as arrays:
            head = arrays[_HEAD].tobytes()
            if (version := msgspec.json.decode(head, type=_Version).format) != FORMAT:
                raise EdgeError(f"has format {version}, and this edge reads format {FORMAT}; upgrade edge")
            unread = set(arrays.files)
            recipe = msgspec.json.decode(head, type=Recipe, dec_hook=lambda _, name: _taken(arrays, name, unread))
        check_model(recipe.model)
        if recipe.tradeoff:
            check_tradeoff(recipe.tradeoff)
        return recipe
    except EdgeError as error:
        cause = str(error)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        cause = f"{error.strerror}; give the file that `edge train` wrote"
    except Exception as error:  # zipfile, zlib, numpy and msgspec each have their own
        cause = f"is not a recipe, or is damaged ({error}); copy it again, or make one with `edge train`"
    raise EdgeError(f"{printable(path)}: {cause}")


def _taken(arrays: Mapping[str, Array], name: str, unread: set[str]) -> Array:
    """Each once only, or a small file could fill the memory."""
    if name not in unread:
        raise ValueError("an array is missing, or is used twice")
    unread.remove(name)
    if (array := arrays[name]).dtype not in _NUMBERS or not array.ndim:
        raise ValueError(f"{name} is no array of plain numbers")
    return np.ascontiguousarray(array)


def _split(record: Struct) -> tuple[bytes, dict[str, Array]]:
    """The record as JSON in which a name stands for each array, and those arrays."""
    arrays: dict[str, Array] = {}

    def name_of(array: Any) -> str:
        name = f"array{len(arrays)}"
        arrays[name] = np.ascontiguousarray(array)
        return name

    return msgspec.json.encode(record, enc_hook=name_of), arrays
