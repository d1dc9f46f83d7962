"""`edge load`."""

import click

from edge.cli.keys import keys_option


@click.command()
@click.argument("endpoint")
@click.argument("name")
@keys_option
def load(endpoint: str, name: str, keys: str | None) -> None:
    """Change a running station's recipe. A bad one leaves the old in place.

    A station with a config file keeps the choice over a restart.

    ENDPOINT is where the station publishes. NAME is a recipe in its recipes folder (oak for oak.recipe), or a starter.
    """
    from edge.bus.errand import ask_station
    from edge.commands import LoadRecipe

    answer = ask_station(endpoint, LoadRecipe(name=name.encode(errors="replace").decode()), keys)
    click.echo(f"{answer.station}: now inspecting with {name} ({answer.recipe})")
