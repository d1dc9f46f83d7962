"""`edge demo`."""

import click

from edge.cli.display import note, require_display_extra
from edge.cli.run import stop_on_signals

_TEACHING = "Teaching on simulated boards. The first run also compiles the kernels, which takes longer."


@click.command()
@click.option(
    "--boards", type=click.IntRange(1, 10**6), default=40, metavar="N", help="Boards to inspect.  [default: 40]"
)
@click.option("--web", is_flag=True, help="Serve the page of a moving belt instead, until Ctrl-C.")
@click.option("--port", type=click.IntRange(0, 65_535), metavar="N", help="Implies --web.  [default: 8080]")
def demo(boards: int, web: bool, port: int | None) -> None:
    """Teach and run a station on a simulated belt; needs no file and no camera."""
    if web or port is not None:
        _serve(port)
        return

    click.echo(_TEACHING)

    from edge.bus.publisher import Publisher
    from edge.cli.printing import verdict_line
    from edge.demo import run_line, summary, teach
    from edge.inspection.inspector import Inspector

    taught = teach()
    click.echo("\n".join(taught.summary))
    publisher = Publisher("tcp://127.0.0.1:*")
    click.echo(
        f"The station publishes on {publisher.endpoint}. A subscriber hears:\n\nboard  truth              verdict"
    )
    judged = []
    for one in run_line(Inspector(taught.recipe, "demo"), publisher, boards, lambda text: click.echo(text, err=True)):
        click.echo(f"{one.verdict.part:>5}  {' '.join(one.truth) or 'clear':<17}  {verdict_line(one.verdict)}")
        judged.append(one)
    click.echo("\n" + "\n".join(summary(judged, boards)))
    click.echo("\nTo see its page, run `edge demo --web`. To teach it your own parts, see `edge train --help`.")


def _serve(port: int | None) -> None:
    require_display_extra()
    stop = stop_on_signals()
    click.echo(_TEACHING)

    from edge.demo.web import serve_demo

    def ready(url: str, password: str) -> None:
        click.echo(f"\n  Open      {url}\n  Password  {password}\n\nCtrl-C ends the demo, and deletes its data.")

    serve_demo(port, stop, note, ready)
