"""`edge demo`."""

import click


@click.command()
@click.option("--boards", type=click.IntRange(1, 10**6), default=40, metavar="N", help="Boards to inspect (40).")
def demo(boards: int) -> None:
    """Teach and run a station on a simulated belt; needs no file and no camera."""
    click.echo("Teaching on simulated boards. The first run also compiles the kernels, which takes longer.")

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
    click.echo("\nTo teach it your own parts, see `edge train --help`.")
