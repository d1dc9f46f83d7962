"""`edge bridge`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from edge.cli.display import usual_state_folder
from edge.cli.keys import keys_option
from edge.cli.run import stop_on_signals


@click.command()
@click.argument("endpoints", metavar="ENDPOINT...", nargs=-1, required=True)
@click.argument("address", metavar="BROKER")
@keys_option
@click.option("--topic", default="edge", show_default=True, help="Verdicts go to TOPIC/STATION/verdict.")
@click.option("--user", metavar="NAME", help="The user name at the broker.")
@click.option("--password-file", metavar="FILE", help="Holds the password.  [default: $EDGE_MQTT_PASSWORD]")
@click.option("--ca-file", metavar="FILE", help="Who signed the broker's certificate.  [default: the system's list]")
@click.option("--cert-file", metavar="FILE", help="The bridge's own certificate, if the broker asks for one.")
@click.option("--key-file", metavar="FILE", help="That certificate's private key.")
@click.option(
    "--state",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default=partial(usual_state_folder, "bridge"),
    help="Where it keeps its place and its spool.  [default: ~/.local/state/edge/bridge]",
)
@click.option("--spool-mb", type=click.IntRange(min=1), default=1000, show_default=True, help="The spool's limit.")
def bridge(endpoints: tuple[str, ...], keys: str | None, state: Path, spool_mb: int, **settings: Any) -> None:
    """Carry stations' verdicts to an MQTT broker, until it is stopped.

    ENDPOINT is where a station publishes. BROKER is mqtt://HOST[:PORT], or mqtts://HOST[:PORT] for TLS.
    Stations and the broker may start later, and may restart.
    """
    stop = stop_on_signals()

    from edge.nodes.bridge.broker import Broker, BrokerSettings
    from edge.nodes.bridge.node import run_bridge

    def note(text: str) -> None:
        click.echo(text, err=True)

    run_bridge(endpoints, keys, Broker(BrokerSettings(**settings), note), state, spool_mb, stop, note)
