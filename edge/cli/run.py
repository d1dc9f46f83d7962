"""`edge run`."""

import os
import signal
import sys
from threading import Event

import click

from edge.cli.printing import harmless
from edge.cli.starting import lasting
from edge.errors import WrongCallError

_DOING = {"warming": "warming up", "waiting": "waiting for a subscriber", "running": "running", "blind": "no frames"}


@click.command()
@click.argument("config_path", metavar="[CONFIG]", required=False)
@click.option("--recipe", metavar="FILE", help="The recipe to inspect with.")
@click.option("--source", metavar="SOURCE", help="camera, sim, a folder, a video, a table of spectra, or an endpoint.")
@click.option("--data", metavar="DIR", help="Where changes of recipe and region are kept.  [default: beside CONFIG]")
@click.option("--follow", is_flag=True, default=None, help="Judge the spectra that are written to the source's folder.")
@click.option("--publish", metavar="ENDPOINT", help="Where subscribers connect.  [default: tcp://127.0.0.1:5556]")
@click.option("--fps", type=float, metavar="N", help="Frames a second.  [default: files unpaced, sim 5]")
@click.option("--frames", type=int, metavar="N", help="Finish after this many frames.")
@click.option("--workers", type=int, metavar="N", help="Frames inspected at once.  [default: the cores, up to 4]")
@click.option("--parts", metavar="KIND", help="frames, tracked or triggered.  [default: tracked on a moving belt]")
def run(config_path: str | None, **options: object) -> None:
    """Run the station: publish one verdict for each part.

    CONFIG is a TOML file; options override it. On files the station waits up to 10 s for a
    subscriber (such as `edge watch`), drops nothing, and exits when it has finished. SIGHUP reads the
    recipe's file again.
    """
    stop = stop_on_signals()  # before the slow imports
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the recipe is yet to be read

    from msgspec.structs import replace

    from edge.config import Config, load_config, with_options

    config = Config() if config_path is None else load_config(config_path)
    settings = with_options(config.station, **options)
    if settings.source is None:
        raise _missing("source")

    with lasting():
        from edge.bus.publisher import Publisher
        from edge.capture.spectra.source import SpectraSource
        from edge.messages import Status
        from edge.service import Supervisor
        from edge.station.choices import Choices, data_folder
        from edge.station.clock import Clock
        from edge.station.crew import share_the_cores
        from edge.station.metrics import serve_metrics
        from edge.station.shelf import Shelf, load_for_station
        from edge.station.sources import open_for_station
        from edge.station.station import Station

    def note(text: object) -> None:
        click.echo(f"{publisher.endpoint}: {harmless(str(text))}", err=True)

    def report(status: Status) -> None:
        words = [_DOING.get(status.state, str(status)), *status.warnings]
        note(text := harmless(". ".join(words + ["It has no recipe yet, so no part passes"] * (not status.recipe))))
        supervisor.describe(text)
        if status.is_last:
            supervisor.stopping()

    share_the_cores()
    # A trial of the config on another source must neither take the line's choices nor change them.
    is_trial = config.station.source not in (None, settings.source) and options["data"] is None
    data = None if is_trial else data_folder(replace(config, station=settings), config_path)
    choices = Choices(config, data)
    config = choices.applied_to(replace(config, station=settings))
    source = open_for_station(settings.source, config)
    if isinstance(source, SpectraSource) and settings.parts == "tracked":
        raise WrongCallError('spectra cannot be tracked; give parts = "triggered" to sort them, or leave it out')
    if not isinstance(source, SpectraSource):
        with lasting():
            import edge.kernels.compiler  # noqa: F401
    shelf, resumes = Shelf(config, source, choices), choices.recipe_name is not None and options["recipe"] is None
    for line in choices.account(resumes):
        click.echo(harmless(line), err=True)
    if resumes:
        inspector = shelf.resume()
    elif settings.recipe is None and source.origin == "replay":
        raise _missing("recipe")
    else:
        inspector = None if settings.recipe is None else load_for_station(settings.recipe, config, source)
    supervisor = Supervisor()
    with serve_metrics(config.plant, settings.name) as measure:
        publisher = Publisher(settings.publish, keys=config.plant.keys)
        choices.forget_lapsed()
        station = Station(
            config, source, inspector, publisher, stop, Clock(), report, measure, note, supervisor.progress, shelf
        )
        signal.signal(signal.SIGHUP, lambda *_: station.reload_recipe())
        last = station.run()
    exit_status = int(last.state == "finished" and last.counts["error"] > 0)
    if station.left_threads:
        os._exit(exit_status)  # Python's orderly shutdown can abort under a thread that is in native code
    sys.exit(exit_status)


def _missing(key: str) -> WrongCallError:
    return WrongCallError(f"the station has no {key}; give --{key}, or a config file with {key} under [station]")


def stop_on_signals() -> Event:
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop
