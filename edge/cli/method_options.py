"""The options that change a named method, for every command that takes one."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--segment", metavar="NAME", help="Another segmenter; `edge methods` lists steps and settings."),
    click.option("--features", multiple=True, metavar="NAME,...", help="Other feature sets."),
    click.option("--classifier", metavar="NAME", help="Another classifier."),
    click.option(
        "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A setting, such as knn.k=3; repeatable."
    ),
)


def method_options(command: Command) -> Command:
    """Passes `segment`, `features`, `classifier` and `settings`, as `edge.inspection.methods.configured` takes them."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
