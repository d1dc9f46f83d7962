"""Faults that a user can mend. Each message names the thing, the cause and the cure."""


class EdgeError(ValueError):
    """An input that cannot be used. The command exits with 1."""


class WrongCallError(EdgeError):
    """An option or a setting that cannot be right, whatever the inputs. The command exits with 2."""
