"""`edge capture`."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import click

from edge.cli.keys import keys_option
from edge.cli.printing import say
from edge.cli.run import stop_on_signals
from edge.errors import EdgeError, WrongCallError

if TYPE_CHECKING:
    from edge.config import Config
    from edge.station.crops import Crops


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--config", "config_path", metavar="CONFIG", help="The station's TOML file.  [default: the service's]")
@click.option("--station", metavar="ENDPOINT", help="Take the crops from the station that publishes there.")
@click.option("--source", metavar="SOURCE", help="Open this camera, video or sim instead.")
@click.option("--count", type=click.IntRange(min=1), metavar="N", help="End after this many parts.")
@click.option("--by-label", is_flag=True, help="Sort them into subfolders by the station's label, for you to check.")
@keys_option
def capture(
    folder: Path,
    config_path: str | None,
    station: str | None,
    source: str | None,
    count: int | None,
    by_label: bool,
    keys: str | None,
) -> None:
    """Save a crop of each part that goes by, to teach with.

    FOLDER is one class's, such as photos/good. The crops come from the station if it is running, and else from the
    camera. Ctrl-C ends it.
    """
    if source is not None and (station is not None or by_label):
        raise WrongCallError("--station and --by-label are for a running station; leave them or --source out")
    stop = stop_on_signals()

    from edge.config import Config, load_config, service_config
    from edge.files import as_file_name, write_atomically

    if config_path is None and (config_path := service_config()):
        say(f"Using {config_path}.", err=True)
    config = Config() if config_path is None else load_config(config_path)
    begun, saved, left_out = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3], 0, Counter[str]()
    for crops in _crops(config, station, source, keys or config.plant.keys, stop):
        if trouble := crops.trouble or next((photo.doubt for photo in crops.photos if photo.doubt), None):
            left_out[trouble] += 1
            if left_out[trouble] == 1:
                say(f"Left out: {trouble}", err=True)
            continue
        saved += 1
        home = folder / as_file_name(crops.label or "unlabelled") if by_label else folder
        for view, photo in enumerate(crops.photos, 1):
            path = home / f"{begun}-{saved:06}{f'-{view}' * (len(crops.photos) > 1)}.png"
            write_atomically(path, photo.data)
            say(str(path))
        if saved == count:
            break
    say(f"Saved {saved} parts in {folder}; left out {left_out.total()}", err=True)
    if not (saved or stop.is_set()):
        raise EdgeError("no whole part went by; lay parts apart from each other, on a belt of another colour")


def _crops(
    config: "Config", station: str | None, source: str | None, keys: str | None, stop: Event
) -> "Iterator[Crops]":
    from edge.bus.errand import NoStationError
    from edge.bus.wire import from_this_machine
    from edge.capture.calibrated import open_calibrated
    from edge.station.crops import from_source, from_station

    if source is None:
        try:
            yield from from_station(station or from_this_machine(config.station.publish), keys, stop)
            return
        except NoStationError:
            if station is not None:
                raise
    source = source or config.station.source or "camera"
    say(f"Capturing from {source}", err=True)
    yield from from_source(open_calibrated(source, config), config, stop)
