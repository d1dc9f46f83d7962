"""Entries as CSV for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator

from edge.archive.records import Entry
from edge.files import as_cell

_HEADER = (
    *("time", "time_utc", "station", "outcome", "label", "correction", "reason", "confidence", "score", "grade"),
    *("defect_count", "defects", "recipe", "run", "seq", "part", "source", "origin", "latency_ms", "photos"),
)


def csv_rows(entries: Iterable[Entry]) -> Iterator[str]:
    """Each with its line ending. The first starts with the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    yield f"\ufeff{','.join(_HEADER)}\r\n"
    for entry in entries:
        writer.writerow([as_cell(cell) if isinstance(cell, str) else cell for cell in _cells(entry)])
        yield text.getvalue()
        text.seek(0)
        text.truncate()


def _cells(entry: Entry) -> tuple[object, ...]:
    verdict = entry.verdict
    local = verdict.time.astimezone().isoformat(" ")[:19]  # the form that spreadsheets take as a date
    defects = ", ".join(defect.label for defect in verdict.defects)
    return (
        *(local, verdict.time.isoformat(timespec="microseconds"), entry.station, verdict.outcome, verdict.label),
        *(entry.correction, verdict.reason, verdict.confidence, verdict.score, verdict.grade, len(verdict.defects)),
        *(defects, verdict.recipe, verdict.run, verdict.seq, verdict.part, verdict.source, verdict.origin),
        *(verdict.latency_ms, len(entry.photo_boxes)),
    )
