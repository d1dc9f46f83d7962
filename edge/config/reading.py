"""From TOML to typed sections, with errors that name the key, its value and what would do.

A section is a Struct, and `tuple[Struct, ...]` is a list of `[[tables]]`. Any other field is `Annotated` with one of
`fields`. A check across fields raises `ValueError` in `__post_init__`.
"""

import difflib
import io
import tomllib
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta, Struct, structs

from edge.errors import WrongCallError
from edge.files import printable

MOST_BYTES = 256 * 2**10
MOST_DOTS = 200  # on a line: the parser's memory grows with the square of a dotted name's length
_Section = TypeVar("_Section", bound=Struct)


class _File(NamedTuple):
    root: type[Struct]
    folder: Path | None  # None for a command's options


def read_settings(path: str | Path, root: type[_Section]) -> _Section:
    name = printable(path)
    try:
        with Path(path).open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise WrongCallError(f"{name}: is over {MOST_BYTES >> 10} kB, the limit; give the TOML file of settings")
        if any(line.count(b".") > MOST_DOTS for line in content.splitlines()):
            raise WrongCallError(f"{name}: has a line with over {MOST_DOTS} dots, the limit; break it up")
        table = tomllib.loads(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read())
    except WrongCallError:
        raise
    except OSError as error:
        raise WrongCallError(f"{name}: {error.strerror}; give the path of a TOML file") from error
    except UnicodeDecodeError as error:
        raise WrongCallError(f"{name}: is not UTF-8 text; give a TOML file saved as UTF-8") from error
    except RecursionError as error:
        raise WrongCallError(f"{name}: is nested too deeply; no setting needs a list within a list") from error
    except ValueError as error:  # also a number with thousands of digits
        cure = 'write each setting as name = "text" or name = 2.5, and paths with /'
        raise WrongCallError(f"{name}: is not valid TOML: {error}; {cure}") from error
    try:
        # The version comes first, because a newer file's unknown keys are not the user's mistakes.
        return _filled(root, {}, {"version": 1} | table, "", _File(root, Path(path).parent))
    except WrongCallError as error:
        raise WrongCallError(f"{name}: {error}") from None


def with_options(section: _Section, **options: object) -> _Section:
    """Override settings with the command's options, under the same checks. None means not given."""
    given = {key: value for key, value in options.items() if value is not None}
    return _filled(type(section), structs.asdict(section), given, "--", _File(type(section), None))


def _filled(kind: type[_Section], known: dict[str, Any], table: dict[str, Any], prefix: str, file: _File) -> _Section:
    hints, values = get_type_hints(kind, include_extras=True), dict(known)
    for key, value in table.items():
        if key not in hints:
            raise WrongCallError(f"{prefix}{key} is not a setting; {_advice(prefix, key, list(hints), file.root)}")
        values[key] = _converted(value, hints[key], prefix + key, file)
    for each in structs.fields(kind):
        if each.required and each.name not in values:
            raise WrongCallError(f"{prefix}{each.name} is missing; give {_meta(hints[each.name]).description}")
    try:
        return kind(**values)
    except ValueError as error:
        raise WrongCallError(f"{prefix}{error}") from None


def _converted(value: Any, hint: Any, key: str, file: _File) -> Any:
    section = next(
        (each for each in (hint, *get_args(hint)) if isinstance(each, type) and issubclass(each, Struct)), None
    )
    if section and get_origin(hint) is tuple:
        if not (isinstance(value, list) and all(isinstance(table, dict) for table in value)):
            raise WrongCallError(f"{key} is not a list of sections; write [[{key}]] above each one's settings")
        return tuple(_filled(section, {}, table, f"{key}[{at}].", file) for at, table in enumerate(value, 1))
    if section:
        if not isinstance(value, dict):
            raise WrongCallError(f"{key} is not a section; write [{key}] once, above its settings")
        return _filled(section, {}, value, f"{key}.", file)
    meta = _meta(hint)
    try:
        converted = msgspec.convert(value, hint)
    except (msgspec.ValidationError, UnicodeError):
        raise WrongCallError(f"{key} is {_shown(value)}; give {meta.description}, or leave it out") from None
    if meta.extra is None or file.folder is None or converted in meta.extra["names"]:
        return converted
    if converted.startswith(meta.extra["schemes"]):
        return converted
    anchored = str(file.folder / converted)
    return f"./{anchored}" if anchored in meta.extra["names"] else anchored


def _shown(value: object) -> str:
    try:
        return text if len(text := repr(value)) <= 200 else f"{text[:200]}..."
    except (ValueError, RecursionError):
        return "too long to show"


def _meta(hint: Any) -> Meta:
    annotated = hint if hasattr(hint, "__metadata__") else get_args(hint)[0]  # of `Annotated[...] | None`
    return annotated.__metadata__[0]


def _advice(prefix: str, key: str, valid: list[str], root: type[Struct]) -> str:
    for name, section in get_type_hints(root).items():
        if key in getattr(section, "__struct_fields__", ()):
            return f"move it under [{name}]"
    if nearest := difflib.get_close_matches(key.lower(), valid, n=1):
        return f"did you mean {prefix}{nearest[0]}?"
    return f"remove it, or use one of {', '.join(valid)}"
