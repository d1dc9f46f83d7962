"""Finding stored verdicts, their pictures and the gaps between them."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from edge.archive import packs, rows
from edge.archive.database import BLOCK_IDS, number
from edge.archive.records import Entry, Filter, Gap, Score, as_time
from edge.messages import Box, Outcome

LAST_ID = 2**62
Kinds = dict[int, tuple[str, str, Outcome, str | None]]  # by id: the station, recipe, outcome and label
_decode_boxes = msgspec.json.Decoder(list[Box]).decode


def kinds_of(db: sqlite3.Connection, wanted: Filter) -> Kinds:
    found = db.execute(
        "SELECT id, station, recipe, outcome, label FROM kinds WHERE (:station IS NULL OR station = :station) "
        "AND (:outcome IS NULL OR outcome = :outcome) AND (:label IS NULL OR label = :label)",
        {"station": wanted.station, "outcome": wanted.outcome, "label": wanted.label},
    )
    return {row[0]: row[1:] for row in found}


def listed(numbers: Kinds | Sequence[int]) -> str:
    return f"({','.join(map(str, numbers))})"


def condition(wanted: Filter, kinds: Kinds, since_us: int, until_us: int) -> str:
    """For `verdicts` or `photos`. It holds only numbers: users' text was looked up in `kinds_of`."""
    where = f"kind IN {listed(kinds)} AND time_us >= {since_us} AND time_us < {until_us}"
    if wanted.corrected:
        where += f" AND id IN (SELECT id FROM corrections{' JOIN photos USING (id)' if wanted.with_photo else ''})"
    return where


def ids(
    db: sqlite3.Connection, wanted: Filter, kinds: Kinds, after: int, before: int, limit: int, order: str = "DESC"
) -> list[int]:
    since_us, until_us = wanted.span_us
    table = "photos" if wanted.with_photo else "verdicts"
    where = condition(wanted, kinds, since_us, until_us)
    query = f"SELECT id FROM {table} WHERE id > ? AND id < ? AND {where} ORDER BY id {order} LIMIT ?"
    if not kinds:
        return []
    if wanted.with_photo or wanted.corrected:
        return [row[0] for row in db.execute(query, (after, before, limit))]
    found: list[int] = []
    stretches = db.execute(
        f"SELECT min(first_id), max(last_id) FROM blocks WHERE block BETWEEN ? AND ? AND max_us >= ? AND min_us < ? "
        f"AND +kind IN {listed(kinds)} GROUP BY block ORDER BY block {order}",
        (after // BLOCK_IDS, before // BLOCK_IDS, since_us, until_us),
    )
    with closing(stretches):
        for first, last in stretches:
            bounds = (max(after, first - 1), min(before, last + 1), limit - len(found))
            found += [row[0] for row in db.execute(query, bounds)]
            if len(found) >= limit:
                break
    return found


def id_of(db: sqlite3.Connection, station: str, run: str, seq: int) -> int:
    """0 if it is not stored."""
    return number(
        db,
        "SELECT v.id FROM runs CROSS JOIN run_blocks b ON b.run = runs.id CROSS JOIN verdicts v "
        f"ON v.id BETWEEN block * {BLOCK_IDS} AND block * {BLOCK_IDS} + {BLOCK_IDS - 1} "
        "WHERE station = ? AND runs.run = ? AND ? BETWEEN min_seq AND max_seq AND v.seq = ? AND v.run = runs.id "
        "ORDER BY block DESC LIMIT 1",
        *(station, run, seq, seq),
    )


def entries(db: sqlite3.Connection, wanted: Sequence[int], order: str = "DESC") -> list[Entry]:
    found = db.execute(
        f"SELECT v.id, runs.station, boxes, corrections.label, {rows.COLUMNS} FROM verdicts v "
        "CROSS JOIN runs ON runs.id = v.run CROSS JOIN kinds ON kinds.id = v.kind "
        "LEFT JOIN photos ON photos.id = v.id LEFT JOIN corrections ON corrections.id = v.id "
        f"WHERE v.id IN {listed(wanted)} ORDER BY v.id {order}"
    )
    return [
        Entry(entry, station, rows.as_verdict(columns), _decode_boxes(boxes or "[]"), correction)
        for entry, station, boxes, correction, *columns in found
    ]


def scores(db: sqlite3.Connection, station: str, recipe_ids: set[str], limit: int) -> list[Score]:
    wanted = Filter(station=station)
    kinds = {kind: names for kind, names in kinds_of(db, wanted).items() if names[1] in recipe_ids}
    found = db.execute(
        "SELECT v.id, ifnull(score, 1.0), v.kind, photos.id FROM verdicts v LEFT JOIN photos USING (id) "
        f"WHERE v.id IN {listed(ids(db, wanted, kinds, 0, LAST_ID, limit))} ORDER BY v.id DESC"
    )
    return [Score(entry, score, kinds[kind][2], photo is not None) for entry, score, kind, photo in found]


def photos(db: sqlite3.Connection, folder: Path, entry: int) -> bytes | None:
    query = "SELECT photos, pack, start, size, crc FROM photos LEFT JOIN kept_photos USING (id) WHERE id = ?"
    row = db.execute(query, (entry,)).fetchone()
    return row and (row[0] or packs.read(folder, *row[1:]))


def gaps(db: sqlite3.Connection, wanted: Filter) -> list[Gap]:
    found = db.execute(
        "SELECT station, runs.run, first_seq, last_seq, reason, min(one, other), max(one, other) FROM "
        "(SELECT *, coalesce(before_us, after_us, noted_us) AS one, coalesce(after_us, noted_us) AS other FROM gaps) g "
        "JOIN runs ON runs.id = g.run WHERE station = ifnull(?, station) "
        "AND max(one, other) >= ? AND min(one, other) < ? ORDER BY g.run DESC, first_seq DESC",
        (wanted.station, *wanted.span_us),
    )
    return [
        Gap(station, run, first, last, reason, as_time(since_us), as_time(until_us))
        for station, run, first, last, reason, since_us, until_us in found
    ]


def origins(db: sqlite3.Connection, period: Filter) -> list[str]:
    """A run has one origin, so one verdict of each run in the period tells them all."""
    where = "station = ifnull(:station, station) AND block IN "
    where += "(SELECT block FROM blocks WHERE max_us >= :since AND min_us < :until)"
    samples = db.execute(
        f"SELECT (SELECT v.id FROM run_blocks b CROSS JOIN verdicts v ON v.id BETWEEN block * {BLOCK_IDS} AND "
        f"block * {BLOCK_IDS} + {BLOCK_IDS - 1} WHERE b.run = runs.id AND v.run = runs.id AND {where} "
        "AND time_us >= :since AND time_us < :until LIMIT 1) FROM runs",
        dict(zip(("since", "until"), period.span_us, strict=True), station=period.station),
    )
    return sorted({entry.verdict.origin for entry in entries(db, [id for (id,) in samples if id])})
