"""Spectrum files as a source."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event

from edge.capture.spectra.source import Reading, SpectraSource, read_or_excuse
from edge.files import printable
from edge.spectra.files import spectra_in


class SpectrumFiles(SpectraSource):
    """A table, a spectrum's file, or those below a folder."""

    def __init__(self, path: str) -> None:
        self.origin, self.fps, self.name = "replay", None, printable(path)
        self._paths = spectra_in(path) if Path(path).is_dir() else [path]

    def readings(self, halted: Event) -> Iterator[Reading]:
        for path in self._paths:
            if halted.is_set():
                return
            yield Reading(read_or_excuse(path))
