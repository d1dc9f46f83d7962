"""Progress bars and tables. They load rich, which the quick commands do without."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.table import Table
from rich.text import Text

from edge.cli.printing import harmless
from edge.learn.progress import Progress
from edge.learn.summary import TextTable


@contextmanager
def progress_shown() -> Iterator[Progress]:
    """On standard error: bars on a terminal, a line for each stage in a log."""
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    tasks: dict[str, TaskID] = {}
    with Bars(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:

        def progress(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
                if not console.is_terminal:
                    console.print(Text(f"{stage} ({total})"))
            # A comparison has dozens of stages; only those under way take up a line.
            bars.update(tasks[stage], completed=done, total=total, visible=done < total)

        yield progress


def print_tables(tables: Iterable[TextTable]) -> None:
    # Wide enough for any table: a figure that is cut short is worse than a line that wraps.
    console = Console(width=10_000)
    for header, rows in tables:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for index, title in enumerate(header):
            table.add_column(Text(harmless(title)), justify="right" if index else "left")
        for row in rows:
            table.add_row(*(Text(harmless(str(cell))) for cell in row))
        console.print(table, "")
