"""`edge display`."""

import os
from importlib.util import find_spec
from pathlib import Path

import click

from edge.cli.keys import keys_option
from edge.cli.printing import harmless
from edge.cli.run import stop_on_signals
from edge.errors import EdgeError, WrongCallError
from edge.files import printable

_SERVICE_DATA = "/var/lib/edge/display"


@click.command()
@click.argument("stations", metavar="[ENDPOINT]...", nargs=-1)
@click.option("--config", "config_path", metavar="FILE", help="Take the settings, and the station, from this file.")
@click.option("--port", type=int, metavar="N", help="The page's port.  [default: 8080]")
@click.option("--host", metavar="ADDRESS", help="0.0.0.0 opens the page to the network.  [default: 127.0.0.1]")
@click.option("--name", "names", metavar="NAME", multiple=True, help="Another name that browsers call this machine.")
@click.option("--data", metavar="DIR", help="For the archive and teaching.  [default: ~/.local/state/edge/display]")
@click.option("--budget-mb", type=int, metavar="N", help="The archive's limit.  [default: 4000]")
@keys_option
@click.option("--cert-file", metavar="FILE", help="Serve HTTPS with this certificate.")
@click.option("--key-file", metavar="FILE", help="That certificate's private key.")
@click.option("--set-password", "sets_password", is_flag=True, help="Ask for a new password, store it, and exit.")
def display(config_path: str | None, keys: str | None, sets_password: bool, **options: object) -> None:
    """Serve the page that shows, records and teaches stations, until it is stopped.

    ENDPOINT is where a station publishes. Stations may start later, and may restart. With no ENDPOINT, --config
    or --data, the settings are those of the installed service.
    """
    stop = None if sets_password else stop_on_signals()

    from msgspec.structs import replace

    from edge.config import SERVICE_CONFIG, Config, load_config, service_config, with_options
    from edge.nodes.display.login import Login, set_password

    if not (config_path or options["stations"] or options["data"]):
        config_path = service_config()
    config = Config() if config_path is None else load_config(config_path)
    settings = with_options(config.display, **{key: None if value == () else value for key, value in options.items()})
    is_the_service = config_path is not None and Path(config_path).resolve() == SERVICE_CONFIG.resolve()
    data = Path(settings.data or (_SERVICE_DATA if is_the_service else usual_state_folder("display")))
    if stop is None:
        set_password(data, click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True))
        click.echo(f"The password is set for the display whose data is in {printable(data)}.")
        return
    if not settings.stations:
        if config_path is None:
            raise WrongCallError("the display has no station; give an ENDPOINT such as tcp://127.0.0.1:5556")
        own = config.station.publish.replace("//*:", "//127.0.0.1:").replace("//0.0.0.0:", "//127.0.0.1:")
        settings = replace(settings, stations=(own,))
    require_display_extra()

    from edge.nodes.display.node import Served, run_display

    def ready(served: Served) -> None:
        note(f"The page is at {served.url}")
        try:
            Login(data).stored()
        except EdgeError as error:
            note(str(error))

    run_display(settings, data, keys or config.plant.keys, stop, note, ready)


def usual_state_folder(node: str) -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "edge", node)


def note(text: str) -> None:
    click.echo(harmless(text), err=True)


def require_display_extra() -> None:
    if find_spec("aiohttp") is None:
        raise EdgeError("the page needs aiohttp, which is not installed; run: pip install 'edge-inspect[display]'")
