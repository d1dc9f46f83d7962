"""`edge tune`, and the options that `edge train` shares with it."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from edge.cli.printing import say

if TYPE_CHECKING:
    from edge.inspection.recipe import Recipe
    from edge.models.tradeoff import Aim


class _Percent(click.ParamType):  # type: ignore[type-arg]  # generic only in newer clicks
    """`2.5` or `2.5%`, as the share 0.025."""

    name = "percent"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            share = float(str(value).removesuffix("%")) / 100
        except ValueError:
            share = math.nan
        if not 1e-9 < share < 1 - 1e-9:
            self.fail(f"{value!r} is no percentage above 0 and below 100; give one like 2.5", param, ctx)
        return share


PERCENT = _Percent()
incoming_option = click.option(
    "--incoming", type=PERCENT, help="The share of bad parts on the line, for purity. By default, as in the data."
)


def aim_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes `purity`, `lose` and `incoming`, for `aim_of`."""
    purity = click.option("--purity", type=PERCENT, help="The share of what passes that must be good.")
    lose = click.option("--lose", type=PERCENT, help="Or the share of good parts that you can lose.")
    return purity(lose(incoming_option(command)))


def aim_of(purity: float | None, lose: float | None, incoming: float | None) -> "Aim | None":
    from edge.models.tradeoff import Aim

    if purity is not None and lose is not None:
        raise click.UsageError("--purity and --lose move the same threshold; give one of them")
    return None if purity is None and lose is None else Aim(purity=purity, lose=lose, incoming=incoming)


def say_cost(recipe: "Recipe") -> None:
    from edge.learn.tuning import doubts, expected_cost

    for line in expected_cost(recipe):
        say(line)
    for doubt in doubts(recipe):
        say(f"Warning: {doubt}")


@click.command()
@click.argument("path", metavar="RECIPE")
@aim_options
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write here, and leave RECIPE as it is.")
def tune(path: str, purity: float | None, lose: float | None, incoming: float | None, output: str | None) -> None:
    """Trade escapes against false rejects, without teaching again.

    Without --purity or --lose, it shows the choices and changes nothing.
    """
    from edge.cli.terminal import print_tables
    from edge.inspection.recipe import read_recipe, save_recipe
    from edge.learn.summary import curve_table
    from edge.learn.tuning import tradeoff_of, tuned

    aim = aim_of(purity, lose, incoming)
    if output and not aim:
        raise click.UsageError("there is nothing to write; give --purity or --lose")
    recipe = read_recipe(path).expecting(incoming)
    if aim:
        recipe = tuned(recipe, aim)
        save_recipe(recipe, output or path)
    tradeoff, threshold, incoming = tradeoff_of(recipe), recipe.model.threshold, recipe.aim.incoming
    print_tables([curve_table(tradeoff.curve(threshold, incoming), threshold, tradeoff.incoming(incoming))])
    say_cost(recipe)
    if aim:
        say(f"Wrote {output or path}")
