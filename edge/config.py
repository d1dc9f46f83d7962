"""Settings: one TOML file with a section for each node, checked before anything starts."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from edge.errors import WrongCallError
from edge.files import printable, starter_for

DEVICE_SOURCES = ("sim",)  # every other source is a path
_Section = TypeVar("_Section", bound=Struct)


def _within(least: float, most: float, kind: str = "a whole number") -> Meta:
    return Meta(ge=least, le=most, description=f"{kind} from {least} to {most}")


def _text(description: str) -> Meta:
    return Meta(pattern=r"^[^\x00-\x1f]+\Z", description=description)


class StationConfig(Struct, frozen=True, kw_only=True):
    """The daemon. Where a setting is None, the source or the machine decides."""

    name: Annotated[str, _text('a name such as "top"')] = "edge"
    recipe: Annotated[str, _text("a recipe file's path")] | None = None
    source: Annotated[str, _text('the path of a folder or a video, or "sim"')] | None = None
    publish: Annotated[str, _text('an endpoint such as "tcp://127.0.0.1:5556"')] = "tcp://127.0.0.1:5556"
    fps: Annotated[float, _within(0.001, 100_000, "a number")] | None = None
    frames: Annotated[int, _within(1, 10**12)] | None = None
    workers: Annotated[int, _within(1, 64)] | None = None
    queue_frames: Annotated[int, _within(1, 1000)] = 2
    wait_for_subscriber_s: Annotated[float, _within(0, 86_400, "a number")] | None = None


class SimConfig(Struct, frozen=True, kw_only=True):
    """The simulated belt."""

    width_px: Annotated[int, _within(64, 4160)] = 832
    height_px: Annotated[int, _within(64, 3120)] = 624
    seed: Annotated[int, _within(0, 2**32 - 1)] = 0
    defective_share: Annotated[float, _within(0, 1, "a number")] = 0.5


class Config(Struct, frozen=True, kw_only=True):
    version: Annotated[Literal[1], Meta(description="1, the only format that this release reads")] = 1
    station: StationConfig = field(default_factory=StationConfig)
    sim: SimConfig = field(default_factory=SimConfig)


def load_config(path: str | Path) -> Config:
    """Read and check a file. The paths in it are taken from the file's folder."""
    name = printable(path)
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise WrongCallError(f"{name}: {error.strerror}; give the path of a TOML file") from error
    except UnicodeDecodeError as error:
        raise WrongCallError(f"{name}: is not UTF-8 text; give a TOML file saved as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        cure = 'write each setting as name = "text" or name = 2.5, and paths with /'
        raise WrongCallError(f"{name}: is not valid TOML: {error}; {cure}") from error
    try:
        # The version comes first, because a newer file's unknown keys are not the user's mistakes.
        config = _filled(Config(), {"version": 1} | table, "")
    except WrongCallError as error:
        raise WrongCallError(f"{name}: {error}") from None
    recipe = config.station.recipe
    paths = {"recipe": recipe and str(starter_for(recipe, Path(path).parent) or recipe)}
    if config.station.source not in DEVICE_SOURCES:
        paths["source"] = config.station.source
    anchored = {key: _anchored(value, Path(path).parent) for key, value in paths.items() if value}
    return replace(config, station=replace(config.station, **anchored))


def with_options(section: _Section, **options: object) -> _Section:
    """Override settings with the command's options, under the same checks. None means not given."""
    return _filled(section, {key: value for key, value in options.items() if value is not None}, "--")


def _anchored(path: str, folder: Path) -> str:
    anchored = str(folder / path)
    return f"./{anchored}" if anchored in DEVICE_SOURCES else anchored


def _filled(section: _Section, table: dict[str, Any], prefix: str) -> _Section:
    """Convert key by key, so that an error can name the key, its value and what would do."""
    hints = get_type_hints(type(section), include_extras=True)
    values = {}
    for key, value in table.items():
        if key not in hints:
            raise WrongCallError(f"{prefix}{key} is not a setting; {_advice(prefix, key, list(hints))}")
        if isinstance(inner := getattr(section, key), Struct):
            if not isinstance(value, dict):
                raise WrongCallError(f"{prefix}{key} is not a section; write [{key}] once, above its settings")
            values[key] = _filled(inner, value, f"{prefix}{key}.")
            continue
        try:
            values[key] = msgspec.convert(value, hints[key])
        except (msgspec.ValidationError, UnicodeError):
            raise WrongCallError(f"{prefix}{key} is {value!r}; give {_wanted(hints[key])}, or leave it out") from None
    return replace(section, **values)


def _wanted(hint: Any) -> str:
    annotated = hint if hasattr(hint, "__metadata__") else get_args(hint)[0]  # of `Annotated[...] | None`
    return annotated.__metadata__[0].description


def _advice(prefix: str, key: str, valid: list[str]) -> str:
    for name in Config.__struct_fields__:
        if key in getattr(getattr(Config(), name), "__struct_fields__", ()):
            return f"move it under [{name}]"
    if nearest := difflib.get_close_matches(key.lower(), valid, n=1):
        return f"did you mean {prefix}{nearest[0]}?"
    return f"remove it, or use one of {', '.join(valid)}"
