"""`edge bench`."""

import math
from pathlib import Path
from typing import Any

import click

from edge.cli.printing import fail_if, harmless, print_json, say
from edge.errors import WrongCallError

_FOR_A_RUN = ("output", "only", "seconds", "quick", "embedded", "quota")


class _Range(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


@click.command()
@click.argument("paths", metavar="[RESULT [RESULT]]", nargs=-1)
@click.option("-o", "--output", metavar="FILE", help="Save this run's result, as JSON.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print the tables as Markdown.")
@click.option("--report", metavar="FILE", help="Also write a web page, with the tables and a chart.")
@click.option("--only", metavar="NAME,...", multiple=True, help="Time only these stages, methods and tasks.")
@click.option("--seconds", type=_Range(0.001, 600), help="How long each timing lasts at least.  [default: 0.15]")
@click.option("--quick", is_flag=True, help="Only the smallest frame, and few samples.")
@click.option("--embedded", is_flag=True, help="Throttle this machine to one core, a CPU quota and 1 GB.")
@click.option("--quota", type=_Range(5, 100), help="With --embedded, the percent of the core.  [default: 25]")
@click.option("--view-mm", type=_Range(1, 100_000), default=400, show_default=True, help="Belt in a frame.")
@click.option("--overlap", type=_Range(0, 99), default=50, show_default=True, help="Percent that frames share.")
@click.option("--camera-fps", type=_Range(0.01, 100_000), help="The camera's rate, which also limits the belt.")
def bench(paths: tuple[str, ...], as_json: bool, as_markdown: bool, report: str | None, **options: Any) -> None:
    """Time every stage and method on this machine, or compare two machines.

    It needs no data. Given a RESULT that -o saved, it shows that; given two, it sets them side by side, and the exit
    status is 1 if their answers differ.
    """
    _require_sense(paths, as_json and as_markdown, report, options)

    from edge.bench import tables
    from edge.bench.belt import Belt
    from edge.bench.page import write_report
    from edge.bench.results import Throttle, read_result, save_result
    from edge.cli.terminal import print_tables, progress_shown
    from edge.learn.destination import require_writable

    for path in (options["output"], report):
        if path is not None:
            require_writable(path)
    results = [read_result(path) for path in paths]
    if not results:
        from edge.bench.run import run_bench

        only = [name.strip() for given in options["only"] for name in given.split(",")]
        throttle = Throttle((options["quota"] or 25) / 100) if options["embedded"] else None
        with progress_shown() as progress:
            results = [run_bench(only, options["seconds"], throttle, quick=options["quick"], progress=progress)]

    belt, compared = Belt(options["view_mm"], options["overlap"] / 100, options["camera_fps"]), len(results) == 2
    blocks = tables.blocks_of_two(results, belt) if compared else tables.blocks_of_one(results[0], belt)
    pairs = tables.in_common(results) if compared else []
    faults = [f"{a.name}, {a.size}: {fault.lower()}" for a, b in pairs if (fault := tables.difference(a, b))]
    try:
        if as_json:
            shown = [{"title": title, **table._asdict(), "notes": notes} for title, table, notes in blocks]
            print_json({"results": results, "differences": faults, "tables": shown} if compared else results[0])
        for title, table, notes in () if as_json else blocks:
            say(f"### {title}" if as_markdown else title)
            click.echo()
            if as_markdown:
                click.echo(tables.markdown(table, harmless))
            else:
                print_tables([table])
            for note in notes:
                click.echo(f"\\{note}\n" if as_markdown and note.startswith("*") else f"{note}\n")
    finally:  # `edge bench -o FILE | head` must not lose the run
        if options["output"]:
            save_result(results[0], options["output"])
    if report:
        write_report(report, results, blocks)
    elif compared:
        say("--report FILE writes this as a page, with a chart.", err=True)
    fail_if(faults)


def _require_sense(paths: tuple[str, ...], two_forms: bool, report: str | None, options: dict[str, Any]) -> None:
    if len(paths) > 2:
        raise WrongCallError(f"{len(paths)} results were given; give one to show, or two to compare")
    if two_forms:
        raise WrongCallError("--json and --markdown both take standard output; give one")
    if paths and (given := [name for name in _FOR_A_RUN if options[name]]):
        cure = "for a page, give --report FILE" if given[0] == "output" else "leave out one or the other"
        raise WrongCallError(f"--{given[0]} is for a new run, and saved results were given; {cure}")
    if options["quota"] and not options["embedded"]:
        raise WrongCallError("--quota is part of the embedded profile; add --embedded")
    if report and any(path and Path(path).resolve() == Path(report).resolve() for path in (*paths, options["output"])):
        raise WrongCallError(f"--report {report} would replace a result; give another name")
