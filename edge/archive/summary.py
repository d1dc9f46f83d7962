"""Exact counts over any stretch of time: tallies for its whole slots, the verdicts themselves for its two ends."""

import itertools
import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from edge.archive import tallies
from edge.archive.reading import Kinds, condition, kinds_of, listed
from edge.archive.records import SECOND_US, Bucket, Filter, Pruned, RecipeUse, Summary, as_time
from edge.archive.tallies import UNITS_S, Tally
from edge.messages import Outcome

_MINUTE_US = 60 * SECOND_US
_SLOT_S = UNITS_S[0]
_SLOT_US = _SLOT_S * SECOND_US
_WIDTHS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_FEW_VERDICTS = 20_000  # are read one by one, for buckets of less than a slot


class _Sum:
    def __init__(self) -> None:
        self.outcomes: dict[Outcome, int] = dict.fromkeys(get_args(Outcome), 0)
        self.sum_ms = self.max_ms = 0.0

    def add(self, outcome: Outcome, count: int, sum_ms: float, max_ms: float) -> None:
        self.outcomes[outcome] += count
        self.sum_ms += sum_ms
        if max_ms > self.max_ms:
            self.max_ms = max_ms

    def bucket(self, start_us: int, end_us: int) -> Bucket:
        total = sum(self.outcomes.values())
        share, mean_ms = (self.outcomes["pass"] / total, self.sum_ms / total) if total else (None, None)
        per_minute = total * _MINUTE_US / max(end_us - start_us, 1)
        start, end = as_time(start_us), as_time(end_us)
        return Bucket(start, end, total, self.outcomes, share, per_minute, mean_ms, self.max_ms if total else None)


def summary(db: sqlite3.Connection, wanted: Filter, buckets: int) -> Summary:
    kinds = kinds_of(db, wanted)
    since_us, until_us = _span_us(db, wanted, kinds)
    width_s = _width_s(since_us, until_us, buckets, 1)
    if width_s < _SLOT_S and _roughly(db, kinds, since_us, until_us) > _FEW_VERDICTS:
        width_s = _width_s(since_us, until_us, buckets, _SLOT_S)
    first = since_us // SECOND_US // width_s
    starts_us = range(first * width_s * SECOND_US, until_us, width_s * SECOND_US)[:buckets]
    edges_us = [since_us, *starts_us[1:], until_us] if since_us < until_us else []
    sums, whole = [_Sum() for _ in edges_us[1:]], _Sum()
    by_kind: Counter[int] = Counter()
    defects: Counter[str] = Counter()
    for start_s, kind, defect, count, sum_ms, max_ms in _tallies(db, wanted, kinds, since_us, until_us, width_s):
        if defect:
            defects[defect[1:]] += count
            continue
        by_kind[kind] += count
        sums[min(start_s // width_s - first, buckets - 1)].add(kinds[kind][2], count, sum_ms, max_ms)
        whole.add(kinds[kind][2], count, sum_ms, max_ms)
    labels: Counter[str] = Counter()
    recipes: Counter[tuple[str, str]] = Counter()
    for kind, count in sorted(by_kind.items()):
        station, recipe, _, label = kinds[kind]
        recipes[station, recipe] += count
        if label is not None:
            labels[label] += count
    overall = whole.bucket(0, 0)
    return Summary(
        total=overall.total,
        outcomes=overall.outcomes,
        labels=dict(labels.most_common()),
        defects=dict(defects.most_common()),
        pass_share=overall.pass_share,
        mean_latency_ms=overall.mean_latency_ms,
        max_latency_ms=overall.max_latency_ms,
        recipes=[RecipeUse(*key, count) for key, count in recipes.items()],
        buckets=[each.bucket(*edges) for each, edges in zip(sums, itertools.pairwise(edges_us), strict=True)],
        pruned=_pruned(db, wanted),
    )


def _span_us(db: sqlite3.Connection, wanted: Filter, kinds: Kinds) -> tuple[int, int]:
    """An open end lies at the whole second beyond the first or last verdict."""
    since_us, until_us = wanted.span_us
    if wanted.since and wanted.until:
        return since_us, until_us
    min_us, max_us = db.execute(
        f"SELECT min(min_us), max(max_us) FROM blocks WHERE +kind IN {listed(kinds)}"
    ).fetchone()
    if min_us is None:
        return 0, 0
    first_us, end_us = min_us // SECOND_US * SECOND_US, (max_us // SECOND_US + 1) * SECOND_US
    return since_us if wanted.since else first_us, until_us if wanted.until else end_us


def _width_s(since_us: int, until_us: int, buckets: int, least_s: int) -> int:
    """The narrowest round width that needs no more buckets than these."""
    first_s, last_s = since_us // SECOND_US, (until_us - 1) // SECOND_US
    widths_s = itertools.chain(_WIDTHS_S, (86_400 * 2**power for power in itertools.count()))
    return next(each for each in widths_s if each >= least_s and last_s // each - first_s // each < max(buckets, 2))


def _roughly(db: sqlite3.Connection, kinds: Kinds, since_us: int, until_us: int) -> float:
    """The verdicts of the slots that this time touches."""
    return db.execute(
        "SELECT total(count) FROM tallies WHERE with_photo = 0 AND unit_s = ? AND slot BETWEEN ? AND ? "
        f"AND +kind IN {listed(kinds)} AND defect = ''",
        (_SLOT_S, since_us // _SLOT_US, until_us // _SLOT_US),
    ).fetchone()[0]


def _tallies(
    db: sqlite3.Connection, wanted: Filter, kinds: Kinds, since_us: int, until_us: int, width_s: int
) -> Iterator[Tally]:
    if since_us >= until_us or not kinds:
        return
    if wanted.corrected:
        yield from tallies.count(db, condition(wanted, kinds, since_us, until_us), width_s)
        return
    first, end = -(-since_us // _SLOT_US), until_us // _SLOT_US
    ends_us = [(since_us, until_us)]
    if width_s >= _SLOT_S and first < end:
        ends_us = [(since_us, first * _SLOT_US), (end * _SLOT_US, until_us)]
        units_s = tuple(unit for unit in UNITS_S if width_s % unit == 0)
        for slots in tallies.cover(first * _SLOT_S, end * _SLOT_S, units_s):
            yield from db.execute(
                "SELECT slot * unit_s, kind, defect, count, sum_ms, max_ms FROM tallies "
                f"WHERE with_photo = ? AND unit_s = ? AND slot >= ? AND slot < ? AND +kind IN {listed(kinds)}",
                (bool(wanted.with_photo), *slots),
            )
    for start_us, end_us in ends_us:
        if start_us == end_us:
            continue
        where = condition(wanted, kinds, start_us, end_us)
        if wanted.with_photo:
            where += " AND EXISTS (SELECT 1 FROM photos WHERE photos.id = verdicts.id)"
        for first_id, last_id in db.execute(
            "SELECT min(first_id), max(last_id) FROM blocks WHERE max_us >= ? AND min_us < ? "
            f"AND +kind IN {listed(kinds)} GROUP BY block",
            (start_us, end_us),
        ):
            yield from tallies.count(db, f"id BETWEEN {first_id} AND {last_id} AND {where}", width_s)


def _pruned(db: sqlite3.Connection, wanted: Filter) -> Pruned:
    pruned = Pruned()
    for what, count, max_us in db.execute(
        "SELECT what, sum(count), max(max_us) FROM pruned WHERE station = ifnull(?, station) "
        "AND max_us >= ? AND min_us < ? GROUP BY what",
        (wanted.station, *wanted.span_us),
    ):
        if what == "verdicts":
            pruned.verdicts, pruned.verdicts_until = count, as_time(max_us)
        else:
            pruned.photos, pruned.photos_until = count, as_time(max_us)
    return pruned
