"""`edge inspect`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click

from edge.cli.printing import print_verdicts, say
from edge.cli.spectra_options import refuse_other_options
from edge.cli.starting import lasting
from edge.messages import Verdict

config_option = click.option("--config", metavar="CONFIG", help="A TOML file with grading rules and the scale.")
split_option = click.option("--split", is_flag=True, help="Find several parts in each picture.")


@click.command()
@click.argument("recipe")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--json", "as_json", is_flag=True, help="One JSON verdict a line.")
@click.option("--overlay", type=click.Path(file_okay=False, path_type=Path), help="Draw each verdict into this folder.")
@split_option
@config_option
def inspect(
    recipe: str, paths: tuple[str, ...], as_json: bool, overlay: Path | None, split: bool, config: str | None
) -> None:
    """Give a verdict on each picture or spectrum, in files and in folders."""
    with lasting():
        from edge.config import load_config
        from edge.inspection.inspector import load_recipe

        inspector = load_recipe(recipe, None if config is None else load_config(config))
    batches: Iterable[list[Verdict]]
    if inspector.recipe.task == "spectra":
        from edge.inspection.spectrum_batch import inspect_spectrum_files

        refuse_other_options(f"{inspector.name} is a recipe for", spectra=True)
        batches = inspect_spectrum_files(inspector, paths)
    else:
        with lasting():
            import edge.kernels.compiler  # noqa: F401
            from edge.inspection.batch import inspect_files

        batches = ([verdict] for verdict in inspect_files(inspector, paths, overlay, split=split, fork=True))
    outcomes: Counter[str] = Counter()
    for verdicts in batches:
        outcomes.update([verdict.outcome for verdict in verdicts])
        print_verdicts(verdicts, as_json=as_json, placed=split)
    if outcomes.total() > 1:
        say(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()), err=True)
    if outcomes["reject"] and inspector.recipe.task == "spectra" and not inspector.recipe.passing:
        say("No class passes; to sort by class, teach with --pass all", err=True)
    if outcomes["error"]:
        raise SystemExit(1)
