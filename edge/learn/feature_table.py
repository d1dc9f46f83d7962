"""The feature table as CSV."""

import csv
import io
from pathlib import Path

from edge.files import as_cell, pictures_in
from edge.learn.dataset import Example, read_classes
from edge.learn.table import Table
from edge.picture import Picture


def read_pictures(folder: str) -> list[Example]:
    """Labelled where `folder` has class folders, and without labels where it has pictures of its own."""
    paths = pictures_in(folder)
    if any(Path(path).parent == Path(folder) for path in paths):
        return [Example(Picture.from_file(path), "") for path in paths]
    return read_classes(folder)


def as_csv(table: Table) -> str:
    """A line for each picture. Numbers have the fewest digits that give the same float32 back."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["source", "label", *table.method.columns()])
    for (picture, label), vector in zip(table.examples, table.rows.vectors[table.rows.original], strict=True):
        writer.writerow([as_cell(picture.source), as_cell(label), *map(str, vector)])
    return text.getvalue()
