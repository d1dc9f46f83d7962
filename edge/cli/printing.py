"""Text for people at a terminal."""

from edge.messages import Verdict


def harmless(text: str) -> str:
    """Users' text with its control characters spelled out, so that a file name cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def verdict_line(verdict: Verdict) -> str:
    outcome = f"{verdict.outcome.upper():<7}"
    if verdict.outcome == "error":
        reason = verdict.reason or ""
        return harmless(f"{outcome}{reason}" if verdict.source in reason else f"{outcome}{verdict.source}: {reason}")
    doubt = f"  ({verdict.reason})" if verdict.outcome == "unsure" else ""
    return harmless(f"{outcome}{verdict.source}  {verdict.label} {verdict.confidence:.0%}{doubt}")
