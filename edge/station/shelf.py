"""The recipes that a running station may change to."""

from pathlib import Path

from edge.capture.source import Source
from edge.capture.spectra.source import SpectraSource
from edge.config import Config
from edge.errors import EdgeError
from edge.files import STARTER_NAMES, STARTERS, is_clutter, printable, starter_for
from edge.inspection.inspector import Inspector, load_recipe


def load_for_station(path: str, config: Config, source: Source) -> Inspector:
    """With the config's grading rules, whose millimetres may rest on the source's scale."""
    inspector = load_recipe(path, config, scale_from_source=source.mm_per_pixel is not None)
    require_same_kind(inspector, source)
    return inspector


def require_same_kind(inspector: Inspector | None, source: Source) -> None:
    given = "spectra" if isinstance(source, SpectraSource) else "pictures"
    if inspector and (taught := "spectra" if inspector.recipe.task == "spectra" else "pictures") != given:
        cure = f"give a recipe that was taught on {given}, or a source of {taught}"
        raise EdgeError(f"{inspector.name}: is a recipe for {taught}, but the source gives {given}; {cure}")


class Shelf:
    def __init__(self, config: Config, source: Source) -> None:
        self._config, self._source = config, source
        self._current = config.station.recipe
        self._folder: Path | None = None
        if config.plant.recipes is not None:
            self._folder = Path(config.plant.recipes)
            if not self._folder.is_dir():
                raise EdgeError(f"{printable(self._folder)}: is no folder; give recipes under [plant] one that is")
        elif self._current is not None and not starter_for(self._current):
            self._folder = Path(self._current).parent

    def load(self, name: str | None) -> Inspector:
        """The recipe of that name, or else the current one's file again, warmed up. This takes long."""
        path = self._current if name is None else self._path_of(name)
        if path is None:
            raise EdgeError("the recipe came from no file; load one by its name")
        inspector = load_for_station(path, self._config, self._source)
        inspector.warm_up()
        self._current = path
        return inspector

    def _path_of(self, name: str) -> str:
        # Looked up in a listing, so that no path is ever made from what came over the network.
        paths = {starter: STARTERS / f"{starter}.recipe" for starter in STARTER_NAMES}
        if self._folder is not None:
            found = (path for path in self._folder.glob("*.recipe") if path.is_file() and not is_clutter(path.name))
            paths |= {printable(path.stem): path for path in found}
        if (path := paths.get(name.removesuffix(".recipe"))) is None:
            raise EdgeError(
                f"{name[:100]!r} is not among the station's recipes; give one of {', '.join(sorted(paths))}"
            )
        return str(path)
