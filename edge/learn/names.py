"""What the name of a class says, however it is spelled."""

import unicodedata

_SOUND = frozenset({"background", "bg", "clear", "good", "ok"})


def class_key(name: str) -> str:
    """What is left of a class name when letter case and the encoding of accents are put aside."""
    return unicodedata.normalize("NFC", name).casefold().strip()


def is_sound(name: str) -> bool:
    """Whether a class is named like the background, or like a good part."""
    return class_key(name).strip("_") in _SOUND
