"""Inspecting files and folders of spectra."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from edge.errors import EdgeError
from edge.files import PICTURE_SUFFIXES, printable
from edge.inspection.inspector import Inspector
from edge.messages import Verdict, not_inspected
from edge.spectra.files import read_spectra, spectra_in


def inspect_spectrum_files(inspector: Inspector, paths: Sequence[str]) -> Iterator[list[Verdict]]:
    """Each file's verdicts, in order: one for each spectrum, or one for a file that cannot be read."""
    for given in paths:
        try:
            found = spectra_in(given) if Path(given).is_dir() else [given]
            if not found:
                raise EdgeError(f"{printable(given)}: holds no spectra; give a folder of CSV, JCAMP-DX or the like")
        except EdgeError as error:
            yield [not_inspected(printable(given), str(error))]
            continue
        for path in found:
            try:
                if Path(path).suffix.lower() in PICTURE_SUFFIXES:
                    raise EdgeError(f"{printable(path)}: is a picture, but {inspector.name} judges spectra; give those")
                yield inspector.inspect_spectra(read_spectra(path))
            except EdgeError as error:
                yield [not_inspected(printable(path), str(error))]
