"""`edge inspect`."""

from collections import Counter
from pathlib import Path

import click

from edge.cli.printing import print_json, say, verdict_line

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
    """Give a verdict on each picture, and on each picture in a folder."""
    from edge.config import load_config
    from edge.inspection.batch import inspect_files
    from edge.inspection.inspector import load_recipe

    inspector = load_recipe(recipe, None if config is None else load_config(config))
    outcomes: Counter[str] = Counter()
    for verdict in inspect_files(inspector, paths, overlay, split=split):
        outcomes[verdict.outcome] += 1
        if as_json:
            print_json(verdict)
        else:
            click.echo(verdict_line(verdict, placed=split))
    if outcomes.total() > 1:
        say(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()), err=True)
    if outcomes["error"]:
        raise SystemExit(1)
