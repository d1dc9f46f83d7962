"""`edge watch`."""

from contextlib import suppress

import click

from edge.cli.keys import keys_option
from edge.errors import EdgeError


@click.command()
@click.argument("endpoint")
@click.option("--json", "as_json", is_flag=True, help="Print each verdict as a line of JSON.")
@click.option("--count", type=click.IntRange(min=1), metavar="N", help="End after this many verdicts.")
@keys_option
def watch(endpoint: str, as_json: bool, count: int | None, keys: str | None) -> None:
    """Print a station's verdicts, until it has finished.

    ENDPOINT is where the station publishes, such as tcp://127.0.0.1:5556. The station may start later.
    """
    import msgspec

    from edge.bus.connecting import check_admission
    from edge.bus.subscriber import follow, subscribe
    from edge.cli.printing import verdict_line
    from edge.messages import BusVerdict

    def note(text: str) -> None:
        click.echo(f"{endpoint}: {text}", err=True)

    printed = 0
    with suppress(KeyboardInterrupt), subscribe(endpoint, keys) as socket:
        for message in follow(socket, note, while_silent=lambda: check_admission(endpoint, keys)):
            if isinstance(message, BusVerdict):
                click.echo(msgspec.json.encode(message) if as_json else f"{message.seq:>5}  {verdict_line(message)}")
                printed += 1
                if printed == count:
                    return
            elif message.state == "failed":
                raise EdgeError(f"{endpoint}: the station {message}; its own output says why")
            elif message.is_last:
                note(str(message))
