"""The recipes that a running station may change to."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.capture.source import Source
from edge.capture.spectra.source import SpectraSource
from edge.config import Config
from edge.errors import EdgeError
from edge.files import STARTER_NAMES, STARTERS, is_clutter, printable, starter_for, write_atomically
from edge.inspection.inspector import Inspector, load_recipe
from edge.inspection.recipe import save_recipe
from edge.station.choices import Choices, Held, hold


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


def open_held(held: Held, config: Config, scale_from_source: bool) -> Inspector:
    with TemporaryDirectory(prefix="edge-") as folder:
        write_atomically(path := Path(folder, "held.recipe"), held.content, durable=False)
        try:
            inspector = load_recipe(path, config, scale_from_source=scale_from_source)
        except EdgeError as error:
            raise type(error)(str(error).replace(printable(path), printable(held.path or held.name))) from error
    inspector.name = held.name
    return inspector


class Shelf:
    """Changes take long, and one thread at a time makes them."""

    def __init__(self, config: Config, source: Source, choices: Choices | None = None) -> None:
        self._config, self._source, self.choices = config, source, choices or Choices(config)
        self.current: Held | None = None
        self.previous: Held | None = None
        self._unusable: str | None = None
        self._is_chosen = False  # rather than named by the config or --recipe
        self._folder: Path | None = None
        if config.plant.recipes is not None:
            self._folder = Path(config.plant.recipes)
            if not self._folder.is_dir():
                raise EdgeError(f"{printable(self._folder)}: is no folder; give recipes under [plant] one that is")
        elif config.station.recipe is not None and not starter_for(config.station.recipe):
            self._folder = Path(config.station.recipe).parent

    @property
    def warnings(self) -> list[str]:
        return [warning for warning in (self._unusable, self.choices.unsaved) if warning]

    def resume(self) -> Inspector | None:
        """The recipe that was chosen in an earlier run, if there is one."""
        self.previous = self.choices.previous()
        try:
            held = self.choices.recipe()
            inspector = self._opened(held) if held else None
        except EdgeError as error:
            if self._source.origin == "replay":
                raise
            # Not the config's instead, which may be for another product. Running on lets a browser put it right.
            self._unusable = f"the recipe that was chosen last cannot be used: {error}"
            return None
        self.current, self._is_chosen = held, held is not None
        return inspector

    def start_with(self, inspector: Inspector | None) -> None:
        """Take note of the first recipe, unless it was resumed."""
        if inspector is None or self.current:
            return
        with suppress(EdgeError):  # the file has gone since
            if self._config.station.recipe is not None:
                self.current = hold(self._config.station.recipe)
                return
        with TemporaryDirectory(prefix="edge-") as folder:
            save_recipe(inspector.recipe, path := Path(folder, "held.recipe"))
            self.current = Held(inspector.name, path.read_bytes())

    def load(self, name: str | None) -> Inspector:
        """The recipe of that name, or else the current one's file again, warmed up."""
        if name is not None:
            return self.take(hold(self._path_of(name)))
        if self.current is None or self.current.path is None:
            raise EdgeError("the recipe came from no file; load one by its name")
        return self.take(hold(self.current.path), keep=self._is_chosen)

    def go_back(self) -> Inspector:
        if (held := self.previous) is None:
            raise EdgeError("there is no earlier recipe to go back to")
        with suppress(EdgeError):
            if held.path and hold(held.path).content != held.content:  # or a restart would undo this
                held = held._replace(path=None)
        return self.take(held)

    def take(self, held: Held, keep: bool = True) -> Inspector:
        """Unless it fails its checks, it becomes the current one."""
        inspector = self._opened(held)
        inspector.warm_up()
        if self.current and (self.current.name, self.current.content) != (held.name, held.content):
            self.previous = self.current
        self.current, self._unusable, self._is_chosen = held, None, keep
        if keep:
            self.choices.keep_recipes(held, self.previous)
        return inspector

    def _opened(self, held: Held) -> Inspector:
        inspector = open_held(held, self._config, self._source.mm_per_pixel is not None)
        require_same_kind(inspector, self._source)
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
