"""Text for people at a terminal."""

from collections.abc import Sequence

import click
import msgspec

from edge.messages import Verdict


def harmless(text: str) -> str:
    """Users' text with its control characters spelled out, so that a file name cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def verdict_line(verdict: Verdict, *, placed: bool = False) -> str:
    """With `placed`, it says where the part lies in its picture."""
    outcome = f"{verdict.outcome.upper():<7}"
    if verdict.outcome == "error":
        reason = verdict.reason or ""
        return harmless(f"{outcome}{reason}" if verdict.source in reason else f"{outcome}{verdict.source}: {reason}")
    says_more = verdict.outcome == "unsure" or verdict.defects or verdict.grade == "reject"
    words = [
        verdict.source + (f" at {verdict.box[0]},{verdict.box[1]}" if placed and verdict.box else ""),
        verdict.label and f"{verdict.label} {verdict.confidence:.0%}",
        verdict.outcome == "pass" and verdict.grade and f"grade {verdict.grade}",
        says_more and verdict.reason and f"({verdict.reason})",
    ]
    return harmless(outcome + "  ".join(word for word in words if isinstance(word, str)))


def print_verdicts(verdicts: Sequence[Verdict], *, as_json: bool, placed: bool = False) -> None:
    """In one write, since a table has many."""
    if as_json:
        click.echo(msgspec.json.Encoder().encode_lines(verdicts), nl=False)
    else:
        click.echo("".join([f"{verdict_line(verdict, placed=placed)}\n" for verdict in verdicts]), nl=False)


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
