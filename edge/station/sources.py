"""Opening a station's source, of either kind of part."""

from edge.capture.calibrated import open_calibrated
from edge.capture.source import Source
from edge.config import Config
from edge.config.station import is_endpoint
from edge.station.spectra.socket import SpectrumSocket


def open_for_station(name: str, config: Config) -> Source:
    return SpectrumSocket(name, config.plant.keys) if is_endpoint(name) else open_calibrated(name, config)
