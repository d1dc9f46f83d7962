"""Counts of the stored verdicts by 5 s, minute, 5 minutes, hour and day, so that a summary need not read them all."""

import sqlite3
from collections import Counter
from collections.abc import Iterator

import msgspec

from edge.archive.records import SECOND_US

UNITS_S = (5, 60, 300, 3600, 86_400)
# The start in seconds, the kind, "" for verdicts or "+" and a label for defects, the count, the latency's sum and peak.
Tally = tuple[int, int, str, int, float, float]


def count(db: sqlite3.Connection, where: str, unit_s: int) -> Iterator[Tally]:
    """Tallies made from the verdicts themselves."""
    unit_us = unit_s * SECOND_US
    for slot, kind, labels, verdicts, sum_ms, max_ms in db.execute(
        f"SELECT time_us / {unit_us} - (time_us % {unit_us} < 0), kind, defect_labels, count(*), total(latency_ms), "
        f"ifnull(max(latency_ms), 0) FROM verdicts WHERE {where} GROUP BY 1, 2, 3"
    ):
        yield slot * unit_s, kind, "", verdicts, sum_ms, max_ms
        if labels:
            for label, each in Counter(msgspec.json.decode(labels)).items():
                yield slot * unit_s, kind, f"+{label}", verdicts * each, 0, 0


def change(db: sqlite3.Connection, where: str, sign: int, *, with_photo: bool = False) -> None:
    """Count these verdicts in (1) or out (-1). Those with a photo are counted a second time, apart."""
    sums: dict[tuple[bool, int, int, int, str], tuple[int, float, float]] = {}
    for start_s, kind, defect, amount, sum_ms, max_ms in count(db, where, UNITS_S[0]):
        for unit_s in UNITS_S:
            key = (with_photo, unit_s, start_s // unit_s, kind, defect)
            so_far = sums.get(key, (0, 0.0, 0.0))
            sums[key] = (so_far[0] + sign * amount, so_far[1] + sign * sum_ms, max(so_far[2], max_ms))
    db.executemany(
        "INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count, "
        "sum_ms = sum_ms + excluded.sum_ms, max_ms = max(max_ms, excluded.max_ms)",
        (key + value for key, value in sums.items()),
    )
    if sign < 0:
        db.executemany(
            "DELETE FROM tallies WHERE (with_photo, unit_s, slot, kind, defect) = (?, ?, ?, ?, ?) AND count = 0", sums
        )


def cover(since_s: int, until_s: int, units_s: tuple[int, ...]) -> Iterator[tuple[int, int, int]]:
    """The fewest slots that make up this time, which ends on finest slots, as (unit, first slot, end slot)."""
    if since_s >= until_s:
        return
    unit_s, finer = units_s[-1], units_s[:-1]
    first, end = -(-since_s // unit_s), until_s // unit_s
    if first >= end:
        yield from cover(since_s, until_s, finer)
        return
    yield from cover(since_s, first * unit_s, finer)
    yield unit_s, first, end
    yield from cover(end * unit_s, until_s, finer)
