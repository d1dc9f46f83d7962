"""Every verdict of every station in SQLite, with some of their pictures, inside a disk budget."""

from edge.archive.archive import DEFAULT_BUDGET_BYTES, Archive
from edge.archive.records import Bucket, Entry, Filter, Gap, Pruned, RecipeUse, Score, Summary

__all__ = [
    "DEFAULT_BUDGET_BYTES",
    "Archive",
    "Bucket",
    "Entry",
    "Filter",
    "Gap",
    "Pruned",
    "RecipeUse",
    "Score",
    "Summary",
]
