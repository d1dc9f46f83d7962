"""How a new recipe would have judged the parts in the archive."""

from collections.abc import Callable
from pathlib import Path
from typing import get_args

import msgspec

from edge.archive import Archive, Entry, Filter
from edge.config.grading import GradingConfig
from edge.errors import EdgeError
from edge.learn.names import class_key, is_sound
from edge.messages import CLEAR, Outcome, Verdict
from edge.nodes.display.teaching.corrections import ANOMALY
from edge.nodes.display.teaching.intake import view_id
from edge.nodes.display.teaching.jobs import Run
from edge.nodes.display.teaching.orders import Judge
from edge.nodes.display.teaching.records import Change, Checked, Trial

MOST_RECENT, MOST_CORRECTED = 500, 200
_MOST_BYTES = 256 * 2**20
_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


def try_out(
    run: Run,
    recipe: Path,
    taught: set[str],
    passes: Callable[[str], bool],
    archive: Archive,
    station: str,
    grading: GradingConfig | None,
) -> None:
    parts = _gathered(run, archive, station)
    verdicts = run.in_child(Judge(str(recipe), grading, list(parts))).verdicts
    table = {old: dict.fromkeys(_OUTCOMES, 0) for old in _OUTCOMES}
    changed, corrections, seen = [], [], 0
    for entry, new in zip(parts.values(), verdicts, strict=True):
        old = entry.verdict
        table[old.outcome][new.outcome] += 1
        seen += (taught_with := view_id(old, 0) in taught)
        if new.outcome != old.outcome:
            changed.append(Change(entry.id, old.outcome, new.outcome, old.label, new.label))
        if label := entry.correction:
            corrections.append(Checked(entry.id, label, _is_right(new, label, passes(label)), taught_with))
    notes = ["Pictures are kept of only a sample of the passes, so these counts are not the line's shares."]
    if seen:
        notes.append(f"It was taught with {seen} of these parts, so getting those right proves little.")
    if grading is None:
        notes.append("The station's grading rules are not known here, so the recipe was tried without any.")
    if errors := [each.reason for each in verdicts if each.outcome == "error"]:
        notes.append(f"{len(errors)} could not be judged. The first: {errors[0]}")
    notes.append("Kept pictures are compressed and may be reduced, so a close call can go the other way on the line.")
    run.job.trial = Trial(
        lesson=recipe.stem,
        station=station,
        parts=len(parts),
        table=table,
        changed=changed,
        corrections=corrections,
        notes=notes,
    )


def _gathered(run: Run, archive: Archive, station: str) -> dict[str, Entry]:
    """By the file that holds its pictures, which the archive may prune meanwhile."""
    corrected, _ = archive.entries(Filter(station=station, with_photo=True, corrected=True), None, MOST_CORRECTED)
    recent, _ = archive.entries(Filter(station=station, with_photo=True), None, MOST_RECENT)
    entries = {entry.id: entry for entry in (*corrected, *recent)}
    parts, room = {}, _MOST_BYTES
    for done, entry in enumerate(entries.values()):
        run.progress("Fetching the pictures", done, len(entries))
        if room > 0 and (photos := archive.photos(entry.id)):
            room -= (path := run.scratch / str(done)).write_bytes(msgspec.msgpack.encode((entry.verdict, photos)))
            parts[str(path)] = entry
    if not parts:
        raise EdgeError(f"the archive has no pictures from {station} yet; run some parts, and try again")
    return parts


def _is_right(new: Verdict, correction: str, should_pass: bool) -> bool:
    """The outcome must be right, and the name too where both the recipe and the correction give one."""
    if new.outcome != ("pass" if should_pass else "reject"):
        return False
    nameless = new.label in (CLEAR, ANOMALY) or correction == ANOMALY or is_sound(correction)
    names = [new.label or "", *(defect.label for defect in new.defects)]
    return nameless or class_key(correction) in map(class_key, names)
