"""What an address asks of the archive, checked."""

from datetime import datetime
from typing import get_args

from aiohttp import web

from edge.archive import Filter
from edge.errors import EdgeError
from edge.messages import Outcome

_LARGEST = 2**62


def filter_of(request: web.Request, *others: str) -> Filter:
    """`others` are the route's further fields. A misspelt one would silently widen an export, so it is refused."""
    query, known = request.query, (*Filter.__struct_fields__, *others)
    for name in query:
        if name not in known or len(query.getall(name)) > 1:
            raise EdgeError(f"{name[:60]!r} is unknown here, or given twice; give any of {', '.join(known)} once")
    since, until = _time(request, "since"), _time(request, "until")
    if since and until and since >= until:
        raise EdgeError("until: is not after since; choose an end after the start")
    outcomes: dict[str, Outcome] = {each: each for each in get_args(Outcome)}
    if (outcome := query.get("outcome", "")) and outcome not in outcomes:
        raise _refusal("outcome", outcome, f"one of {', '.join(outcomes)}")
    return Filter(
        station=_text(request, "station"),
        since=since,
        until=until,
        label=_text(request, "label"),
        outcome=outcomes.get(outcome),
        with_photo=_flag(request, "with_photo"),
        corrected=_flag(request, "corrected"),
    )


def number_of(request: web.Request, name: str, least: int = 0, most: int = _LARGEST) -> int | None:
    """From the path, or else the query."""
    if not (text := request.match_info.get(name) or request.query.get(name)):
        return None
    if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
        raise _refusal(name, text, "a whole number" + (f" from {least} to {most}" if most < _LARGEST else ""))
    return int(text)


def _text(request: web.Request, name: str) -> str | None:
    return request.query.get(name, "").encode(errors="replace").decode() or None


def _flag(request: web.Request, name: str) -> bool:
    if (text := request.query.get(name, "")) not in ("", "true", "false"):
        raise _refusal(name, text, "true or false")
    return text == "true"


def _time(request: web.Request, name: str) -> datetime | None:
    if not (text := request.query.get(name)):
        return None
    try:
        time = datetime.fromisoformat(text)
        if time.tzinfo and 1970 <= time.year <= 2200:
            return time
    except ValueError:
        pass
    raise _refusal(name, text, "a time from 1970 to 2200 with its zone, as in 2027-01-31T06:00Z (write + as %2B)")


def _refusal(name: str, text: str, wanted: str) -> EdgeError:
    return EdgeError(f"{name}: {text[:60]!r} cannot be used; give {wanted}")
