"""What a station asks of a source of spectra."""

from collections.abc import Iterator
from threading import Event
from typing import NamedTuple

from edge.capture.source import Frame, Outage, Source, Unreadable
from edge.errors import EdgeError
from edge.files import printable
from edge.spectra.files import read_spectra
from edge.spectra.spectrum import Spectra

NO_PICTURES = "gives spectra, not pictures; teach with the instrument's own files"
TICK_S = 0.02  # the longest that a live source stays silent


class Reading(NamedTuple):
    """Spectra that came together, or one that cannot be read."""

    spectra: Spectra | Unreadable
    came_s: float | None = None  # on the monotonic clock, if that was earlier than now
    trigger: int | None = None  # the one that the instrument says it answers


class SpectraSource(Source):
    name: str

    def readings(self, halted: Event) -> Iterator[Reading | Outage | None]:
        """None says that all is well and nothing has come. It ends soon after `halted` is set."""
        raise NotImplementedError

    def close(self) -> None:
        """Let go of what was opened to hear the instrument."""

    def frames(self) -> Iterator[Frame]:
        raise EdgeError(f"{self.name}: {NO_PICTURES}")


def read_or_excuse(path: str) -> Spectra | Unreadable:
    name = printable(path)
    try:
        return read_spectra(path)
    except EdgeError as error:
        return Unreadable(name, str(error))
    except Exception as error:  # one odd file must not stop the line
        return Unreadable(name, f"{name}: cannot be read ({type(error).__name__}: {error}); save it again")


def rows_of(spectra: Spectra, start: int, stop: int) -> Spectra:
    rows = range(len(spectra.sources))[start:stop]
    faults = {row - start: spectra.faults[row] for row in rows if row in spectra.faults}
    return Spectra(spectra.wavelengths_nm, spectra.values[start:stop], spectra.sources[start:stop], faults)
