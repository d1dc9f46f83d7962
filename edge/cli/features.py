"""`edge features`."""

import click

from edge.cli.method_options import method_options
from edge.cli.printing import fail_if, say
from edge.cli.spectra_options import holds_spectra


@click.command()
@click.argument("data", type=click.Path(exists=True))
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="The file to write; by default, standard output.")
@click.option("--method", default="default", metavar="NAME", help="One of those that `edge methods` lists.")
@method_options
def features(
    data: str,
    output: str | None,
    method: str,
    segment: str | None,
    features: tuple[str, ...],
    classifier: str | None,
    settings: tuple[str, ...],
) -> None:
    """Write the features of each picture in DATA as CSV. DATA has a folder for each class, or just pictures."""
    import numpy as np

    from edge.cli.terminal import progress_shown
    from edge.files import printable, write_atomically
    from edge.inspection.methods import configured
    from edge.learn.destination import require_writable
    from edge.learn.feature_table import as_csv, read_pictures
    from edge.learn.table import tabulate

    if holds_spectra(data):
        raise click.UsageError(
            f"`edge features` describes pictures, and {printable(data)} holds spectra; give pictures"
        )
    chosen = configured(method, segment, features, classifier, settings)
    if output:
        require_writable(output)
    examples = read_pictures(data)
    with progress_shown() as progress:
        table = tabulate(examples, chosen, progress, variations=0, groups=np.arange(len(examples)))
    text = as_csv(table)
    if output:
        # Excel reads UTF-8 only after a byte order mark, which other readers do better without.
        write_atomically(output, text.encode("ascii" if text.isascii() else "utf-8-sig"))
        say(f"Wrote {printable(output)}: {len(table.examples)} pictures, {table.rows.vectors.shape[1]} features")
    else:
        click.echo(text.encode(), nl=False)
    fail_if(table.unreadable)
