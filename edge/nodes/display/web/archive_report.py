"""What a shift report says of a period."""

from collections import Counter

from msgspec import structs

from edge.archive import Archive, Filter, Summary

_BUCKETS = 60
_MOST_GAPS = 50
_MOST_CORRECTIONS = 1000


def report_on(archive: Archive, period: Filter) -> tuple[Summary, dict[str, object]]:
    """The summary, and what else the reader must know to trust it. This blocks."""
    summary = archive.summary(period, _BUCKETS)
    gaps = archive.gaps(period)
    corrected, more = archive.entries(structs.replace(period, corrected=True), None, _MOST_CORRECTIONS)
    changes = Counter((entry.verdict.outcome, entry.verdict.label, entry.correction) for entry in corrected)
    return summary, {
        "gaps": gaps[:_MOST_GAPS],
        "gap_count": len(gaps),
        "missing": sum(gap.last_seq - gap.first_seq + 1 for gap in gaps if gap.last_seq is not None),
        "open_gap_count": sum(gap.last_seq is None for gap in gaps),
        "origins": archive.origins(period),
        "corrections": [(*change, count) for change, count in changes.most_common()],
        "corrected": archive.summary(structs.replace(period, corrected=True), 1).total if more else len(corrected),
    }
