"""Kinds of setting. A description is what an error tells the user to give."""

from msgspec import Meta


def within(least: float, most: float, kind: str = "a whole number") -> Meta:
    return Meta(ge=least, le=most, description=f"{kind} from {least} to {most}")


def text(description: str) -> Meta:
    return Meta(pattern=r"^[^\x00-\x1f]+\Z", description=description)


def path(description: str, names: tuple[str, ...] = (), schemes: tuple[str, ...] = ()) -> Meta:
    """In a file, it starts at that file's folder, unless it is one of `names` or begins with one of `schemes`."""
    return Meta(pattern=text("").pattern, description=description, extra={"names": names, "schemes": schemes})
