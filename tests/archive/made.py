"""Verdicts and photos for the archive's tests."""

from datetime import UTC, datetime, timedelta

from edge.archive import Filter
from edge.commands import Photo
from edge.messages import BusVerdict, Defect, Place

START = datetime(2026, 3, 2, 6, tzinfo=UTC)


def at(seconds):
    return START + timedelta(seconds=seconds)


def verdict(seq, outcome="pass", **fields):
    usual = {"source": "camera", "label": "good", "station": "line", "run": "r1", "part": seq, "recipe": "abc"}
    usual |= {"time": at(seq), "latency_ms": 12.5, "origin": "live"}
    return BusVerdict(seq=seq, outcome=outcome, **usual | fields)


def full_verdict(seq):
    """With every field set."""
    defect = Defect(label="knöt", confidence=0.7, box=(1, 2, 3, 4), outline=[(1, 2), (3, 4)], length_mm=2.5, area_px=9)
    return verdict(
        seq,
        "reject",
        source=f"böard {seq}.png",
        reason=f"{seq} knots",
        label="knöt",
        confidence=0.1 + seq,
        score=1 / 3,
        grade="B",
        box=(5, 6, 7, seq),
        defects=[defect, Defect(label="", confidence=1.0, box=(0, 0, 1, 1))],
        time=at(seq + 0.123456),
        origin="replay",
        place=Place(1.5, 2.25, -3.0, (4.0, seq + 0.5)),
        trigger=seq,
    )


def photos(seq, size=100):
    return [Photo(data=str(seq).encode().ljust(size, b"."), box=(0, 0, 9, 9), doubt="cut off")]


def everything(archive, wanted=None, limit=700):
    found, cursor = archive.entries(wanted or Filter(), None, limit)
    while cursor:
        more, cursor = archive.entries(wanted or Filter(), cursor, limit)
        found += more
    return found


def gap_seqs(archive):
    return [(gap.first_seq, gap.last_seq) for gap in reversed(archive.gaps())]


def folder_bytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
