"""A source whose frames have a calibration profile applied."""

from edge.capture.source import Source
from edge.capture.sources import open_source
from edge.config import Config


def open_calibrated(name: str, config: Config) -> Source:
    """The source for a device's name or a path, under the profile of [calibration] if there is one."""
    return open_source(name, config)
