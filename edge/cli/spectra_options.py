"""The options that only spectra take, and the refusal of options that are for the other kind of part."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from edge.cli.method_options import Command
from edge.cli.printing import harmless, say

if TYPE_CHECKING:
    from edge.spectra.spectrum import Labelled

_OPTIONS = (
    click.option("--label", metavar="COLUMN", help="Spectra: the column of classes. By default, the only text column."),
    click.option(
        "--labels",
        "labels_table",
        type=click.Path(exists=True, dir_okay=False),
        help="Spectra: a second table, which holds the classes.",
    ),
    click.option("--join", metavar="COLUMN", help="Spectra: the column that both tables have."),
    click.option(
        "--group",
        multiple=True,
        metavar="COLUMN,...",
        help="Spectra: what names a specimen; its scans are never split.",
    ),
)
_FOR_SPECTRA = ("label", "labels_table", "join", "group")
_FOR_PICTURES = ("segment", "features", "classifier", "split", "overlay", "turned")


def label_options(command: Command) -> Command:
    """Passes `label`, `labels_table`, `join` and `group`, for `labelled_spectra`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def labelled_spectra(data: str, labelling: dict[str, Any], *, err: bool = True) -> "Labelled":
    from edge.learn.spectra.dataset import read_labelled

    return read_labelled(data, **labelling, tell=lambda line: say(line, err=err))


def refuse_other_options(subject: str, *, spectra: bool) -> None:
    """Refuses each option given that is not for the kind of part at hand. `subject` is like "data.csv holds"."""
    context = click.get_current_context()
    kind, other = ("spectra", "pictures") if spectra else ("pictures", "spectra")
    for option in context.command.params:
        is_foreign = option.name in (_FOR_PICTURES if spectra else _FOR_SPECTRA)
        if is_foreign and context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} is for {other}, and {harmless(subject)} {kind}; leave it out")
    named = ",".join(context.params.get("methods") or [context.params.get("method", "")])
    if not spectra and "simca" in named.split(","):
        raise click.UsageError(f"simca is a method for spectra, and {harmless(subject)} pictures; see `edge methods`")


def refuse_overwriting(output: str | None, *tables: str | None) -> None:
    if output and Path(output).exists() and any(table and Path(output).samefile(table) for table in tables):
        raise click.UsageError(f"{harmless(output)} is read, and would be overwritten; write to another name")


def holds_spectra(data: str) -> bool:
    """Rather than pictures, which always come in a folder."""
    from edge.files import PICTURE_SUFFIXES, printable
    from edge.learn.spectra import dataset

    is_file = not Path(data).is_dir()
    if is_file and Path(data).suffix.lower() in PICTURE_SUFFIXES:
        raise click.UsageError(f"{printable(data)} is one picture; give a folder of pictures, or a table of spectra")
    return is_file or dataset.holds_spectra(data)
