"""Text for people at a terminal."""

from collections.abc import Sequence

import click
import msgspec

from edge.messages import Verdict


def harmless(text: str) -> str:
    """Users' text with its control characters spelled out, so that a file name cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def verdict_line(verdict: Verdict) -> str:
    outcome = f"{verdict.outcome.upper():<7}"
    if verdict.outcome == "error":
        reason = verdict.reason or ""
        return harmless(f"{outcome}{reason}" if verdict.source in reason else f"{outcome}{verdict.source}: {reason}")
    doubt = f"  ({verdict.reason})" if verdict.outcome == "unsure" or (verdict.reason and verdict.defects) else ""
    return harmless(f"{outcome}{verdict.source}  {verdict.label} {verdict.confidence:.0%}{doubt}")


def say(text: str, *, err: bool = False) -> None:
    click.echo(harmless(text), err=err)


def print_json(record: object) -> None:
    click.echo(msgspec.json.encode(record))


def fail_if(errors: Sequence[str]) -> None:
    """Name the inputs that failed, once the rest are done, and exit with 1 if there were any."""
    for error in errors:
        say(f"Error: {error}", err=True)
    if errors:
        raise SystemExit(1)
