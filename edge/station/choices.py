"""The recipe and the region that were chosen while a station ran, kept in its data folder."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct, structs

from edge.config import SERVICE_CONFIG, Config
from edge.errors import EdgeError
from edge.files import as_file_name, printable, starter_for, write_atomically
from edge.messages import Box

SERVICE_DATA = Path("/var/lib/edge")


class Held(NamedTuple):
    """A recipe's file, in memory."""

    name: str
    content: bytes
    path: str | None = None  # where to read it again; None for one that was handed over


class _Copy(Struct, frozen=True):
    name: str
    digest: str
    path: str | None  # from the folder of the copies


class _Recipes(Struct, frozen=True):
    setting: str | None  # what the config named then,
    setting_digest: str  # and what that file held
    current: _Copy
    previous: _Copy | None


class _Region(Struct, frozen=True):
    settings: str  # those of the config that it rests on
    box: Box


class _Stored(Struct, frozen=True):
    format: Literal[1] = 1
    recipes: _Recipes | None = None
    region: _Region | None = None


def data_folder(config: Config, config_path: str | None) -> Path | None:
    """Each config file has its own, so that unrelated runs share nothing. Without a file, nothing is kept."""
    if config.station.data is not None:
        return Path(config.station.data)
    if config_path is None or not Path(config_path).is_file():  # it may have come through a pipe
        return None
    is_service = os.path.realpath(config_path) == os.path.realpath(SERVICE_CONFIG)
    return SERVICE_DATA if is_service else Path(config_path).with_suffix(".data")


class Choices:
    """Opening it writes nothing. A choice lapses once the user has edited the setting that it replaced."""

    def __init__(self, config: Config, data: Path | None = None) -> None:
        self.folder = data and data / "chosen"
        self.lapsed: list[str] = []
        self.unsaved: str | None = None
        self._lock, self._configured = Lock(), config.station.recipe
        self._recipes_held: tuple[Held | None, ...] = ()
        self._setting = self._configured
        if self._configured and not starter_for(self._configured):
            self._setting = self._relative(self._configured)
        sizes = config.camera.width, config.camera.height, config.sim.width_px, config.sim.height_px
        self._region_settings = repr((config.belt.region, *sizes))
        self.configured_region = config.belt.region
        self._stored = stored = self._read()
        if (recipes := stored.recipes) and (
            recipes.setting != self._setting
            or (recipes.current.path is None and recipes.setting_digest != self._configured_digest())
        ):
            self.lapsed.append(f"the config's recipe has changed, so it replaces {recipes.current.name}")
            self._stored = structs.replace(self._stored, recipes=None)
        if stored.region and stored.region.settings != self._region_settings:
            self.lapsed.append("the config's region or frame size has changed, so its region replaces the chosen one")
            self._stored = structs.replace(self._stored, region=None)

    @property
    def recipe_name(self) -> str | None:
        return self._stored.recipes.current.name if self._stored.recipes else None

    @property
    def region(self) -> Box | None:
        return self._stored.region.box if self._stored.region else None

    def account(self, with_recipe: bool) -> list[str]:
        """What a station takes from here at its start, and what it no longer does."""
        taken = [f"the recipe {self.recipe_name}"] if with_recipe else []
        taken += [f"the region {list(self.region)}"] if self.region else []
        lines = [f"taking {' and '.join(taken)}, as chosen in an earlier run"] * bool(taken) + self.lapsed
        return [f"{printable(self.folder or '')}: {line}" for line in lines]

    def applied_to(self, config: Config) -> Config:
        return structs.replace(config, belt=structs.replace(config.belt, region=self.region or config.belt.region))

    def recipe(self) -> Held | None:
        """One that was chosen by name is read from its own file, as long as that is there."""
        if (recipes := self._stored.recipes) is None:
            return None
        name, path = recipes.current.name, self._absolute(recipes.current.path)
        return hold(path)._replace(name=name) if path and Path(path).is_file() else self._held(recipes.current)

    def previous(self) -> Held | None:
        with suppress(EdgeError):
            if (recipes := self._stored.recipes) and recipes.previous:
                return self._held(recipes.previous)
        return None

    def keep_recipes(self, current: Held, previous: Held | None) -> None:
        copies = self._copy_of(current), self._copy_of(previous) if previous else None
        self._recipes_held = current, previous
        self._keep(recipes=_Recipes(self._setting, self._configured_digest(), *copies))

    def keep_region(self, box: Box | None) -> None:
        self._keep(region=box and _Region(self._region_settings, box))

    def forget_lapsed(self) -> None:
        """Or undoing the edit would bring them back."""
        if self.lapsed:
            self._keep()

    def save_again(self) -> None:
        self._keep()

    def _keep(self, **changes: object) -> None:
        """A failure does not undo the change, and `unsaved` tells of it."""
        with self._lock:
            self._stored = stored = structs.replace(self._stored, **changes)
            if self.folder is None:
                return
            try:
                for held in filter(None, self._recipes_held):
                    path = self._path_of(_digest(held.content))
                    if not path.is_file() or hold(path).content != held.content:  # spares an SD card
                        write_atomically(path, held.content)
                write_atomically(self.folder / "choices.json", msgspec.json.format(msgspec.json.encode(stored)))
            except EdgeError as error:
                self.unsaved = f"a change will be forgotten at a restart: {error} as data under [station]"
                return
            self.unsaved = None
            copies = (stored.recipes.current, stored.recipes.previous) if stored.recipes else ()
            with suppress(OSError):
                for path in set(self.folder.glob("*.copy")) - {self._path_of(copy.digest) for copy in copies if copy}:
                    path.unlink()

    def _read(self) -> _Stored:
        if self.folder is None:
            return _Stored()
        path = self.folder / "choices.json"
        try:
            return msgspec.json.decode(path.read_bytes(), type=_Stored)
        except (FileNotFoundError, NotADirectoryError):
            return _Stored()
        except OSError as error:
            raise EdgeError(f"{printable(path)}: {error.strerror}; let this user read it") from error
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            cure = "upgrade edge, or delete it to start from the config"
            raise EdgeError(f"{printable(path)}: is damaged, or of a newer format ({error}); {cure}") from error

    def _configured_digest(self) -> str:
        with suppress(EdgeError):
            if self._configured and not starter_for(self._configured):  # an upgrade is no edit of the user's
                return _digest(hold(self._configured).content)
        return ""

    def _copy_of(self, held: Held) -> _Copy:
        path = held.path and (held.path if starter_for(held.path) else self._relative(held.path))
        return _Copy(held.name, _digest(held.content), path)

    def _held(self, copy: _Copy) -> Held:
        return Held(copy.name, hold(self._path_of(copy.digest)).content, self._absolute(copy.path))

    def _path_of(self, digest: str) -> Path:
        return Path(self.folder or "", f"{as_file_name(digest)}.copy")

    def _relative(self, path: str) -> str:
        """So that the config, the recipes and the data may be moved together."""
        return printable(os.path.relpath(path, self.folder or "."))

    def _absolute(self, path: str | None) -> str | None:
        return path if path is None or starter_for(path) else os.path.normpath(Path(self.folder or "", path))


def hold(path: str | Path) -> Held:
    try:
        content = Path(starter_for(path) or path).read_bytes()
    except OSError as error:
        raise EdgeError(f"{printable(path)}: {error.strerror}; give the file that `edge train` wrote") from error
    return Held(printable(Path(path).stem), content, str(path))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
