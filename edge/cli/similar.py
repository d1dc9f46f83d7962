"""`edge similar`."""

from pathlib import Path

import click

from edge.cli.printing import fail_if, print_json, say
from edge.errors import EdgeError, WrongCallError

_SHEET_SUFFIXES = (".jpg", ".jpeg", ".png")
_MOST_ON_SHEET = 100  # queries, and matches of each


@click.command()
@click.argument("recipe")
@click.argument("pictures", nargs=-1, required=True, metavar="PICTURE...")
@click.option("--count", default=5, show_default=True, type=click.IntRange(1), help="Matches for each picture.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line, for each picture.")
@click.option("--sheet", type=click.Path(dir_okay=False, path_type=Path), help="Draw them into this JPEG or PNG file.")
def similar(recipe: str, pictures: tuple[str, ...], count: int, as_json: bool, sheet: Path | None) -> None:
    """Show the taught pictures that are most like each picture, and each picture in a folder."""
    import cv2

    from edge.files import pictures_in, printable, write_atomically
    from edge.inspection.classify import Classify
    from edge.inspection.recipe import read_recipe
    from edge.inspection.similar import most_similar, sheet_of
    from edge.picture import Picture

    paths = [path for given in pictures for path in (Path(given).is_dir() and pictures_in(given)) or [given]]
    if sheet and sheet.suffix.lower() not in _SHEET_SUFFIXES:
        raise WrongCallError(f"--sheet is {printable(sheet)}; give a name that ends in .jpg or .png")
    if sheet and sheet.resolve() in {Path(path).resolve() for path in paths}:
        raise WrongCallError(f"--sheet would overwrite the picture {printable(sheet)}; give another name")
    if sheet and max(len(paths), count) > _MOST_ON_SHEET:
        raise WrongCallError(
            f"a sheet holds {_MOST_ON_SHEET} pictures and {_MOST_ON_SHEET} matches of each; give fewer"
        )

    model, drawn, errors = read_recipe(recipe).model, [], []
    if not isinstance(model, Classify):
        raise WrongCallError(f"{printable(recipe)}: keeps no taught pictures; give a recipe of the task classify")
    for path in paths:
        try:
            if Path(path).is_dir():
                raise EdgeError(f"{printable(path)}: holds no pictures; give a folder of JPEG, PNG or the like")
            found = most_similar(model, Picture.from_file(path), count)
        except EdgeError as error:
            errors.append(str(error))
            if as_json:
                print_json({"source": printable(path), "matches": [], "error": str(error)})
            continue
        if as_json:
            print_json({"source": found.source, "matches": found.matches, "error": None})
        else:
            say(found.source)
            width = max(len(match.label) for match in found.matches)
            for match in found.matches:
                say(f"  {match.distance:9.4g}  {match.label:<{width}}  {match.source}")
        if sheet:
            drawn.append(found)
    if sheet and drawn:
        write_atomically(sheet, cv2.imencode(sheet.suffix, sheet_of(model, drawn))[1].tobytes())
        say(f"Wrote {printable(sheet)}", err=True)
    fail_if(errors)
