"""`edge keys`."""

from pathlib import Path

import click

from edge.files import printable

keys_option = click.option("--keys", metavar="DIR", help="A folder from `edge keys`, for a station that has keys.")


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--add", metavar="NAME", multiple=True, help="Make a key for a node on another machine.")
@click.option("--revoke", metavar="NAME", multiple=True, help="Shut a node out.")
def keys(folder: Path, add: tuple[str, ...], revoke: tuple[str, ...]) -> None:
    """Make the keys that a station needs to publish beyond its own machine.

    DIR serves the station and the nodes beside it. No key is ever overwritten.
    """
    from edge.bus.keys import add_node, allowed_nodes, make_keys, revoke_node

    if not revoke and make_keys(folder):
        click.echo(f'Made the keys. Give keys = "{printable(folder.absolute())}" under [plant].')
    for name in revoke:
        revoke_node(folder, name)
        click.echo(f"{name} can no longer connect. Restart the station to end a connection that it has now.")
    for name in add:
        click.echo(f"Move {printable(add_node(folder, name))} to the machine of {name}, and give it as its keys.")
    click.echo(f"Allowed nodes: {', '.join(allowed_nodes(folder)) or 'none'}")
