"""All that can be timed, and the recipes that the methods and tasks are timed with."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from edge.arrays import Array
from edge.bench import frames
from edge.bench.frames import SIZES, checksum
from edge.bench.method_peers import ON_WHITE, fastest_peer, timed_method
from edge.bench.results import Answer
from edge.bench.stages import STAGES, Case
from edge.errors import EdgeError
from edge.inspection.classify import Classify
from edge.inspection.inspector import load_recipe
from edge.inspection.methods import METHODS
from edge.inspection.recipe import Recipe, read_recipe
from edge.learn.anomaly import teach_anomaly
from edge.learn.dataset import Example
from edge.learn.spectra.teach import teach_spectra
from edge.learn.table import tabulate
from edge.learn.teach import teach_classifier
from edge.messages import Verdict
from edge.picture import Picture

PICTURE_TASKS = ("classify", "locate", "anomaly")
SPECTRUM = "spectrum"
PAPERS = tuple(name for name in METHODS if name != "default")
NAMES = (*STAGES, *PAPERS, *PICTURE_TASKS, SPECTRUM)
SPECTRUM_SIZE = f"{frames.SPECTRUM_POINTS} points"
_TAUGHT_BOARDS, _CLEAR_BOARDS, _TAUGHT_SPECTRA = 24, 6, 80
_TIMED = 1000  # the number of a board and of a spectrum that were not taught


def kind_of(name: str) -> Literal["stage", "method", "task"]:
    return "stage" if name in STAGES else "method" if name in PAPERS else "task"


def recipe_in(folder: Path, name: str) -> Path:
    return folder / f"{name}.recipe"


@lru_cache(1)
def timed_frame(size: str, on_white: bool = False) -> Array:
    return frames.board(_TIMED, SIZES[size], knots=2, on_white=on_white)


def taught(name: str) -> Recipe:
    if name == "locate":  # teaching it takes minutes on a Pi, and ends a little differently on each processor
        return read_recipe("softwood")
    if name == "anomaly":
        return teach_anomaly([Picture.from_bgr(frames.board(n, (832, 624))) for n in range(_CLEAR_BOARDS)]).recipe
    if name == SPECTRUM:
        return teach_spectra(frames.spectra(range(_TAUGHT_SPECTRA)), ["all"]).recipe
    method = timed_method(name) if name in PAPERS else METHODS["default"]
    return teach_classifier(_examples(name in ON_WHITE), method=method).recipe


def case_of(name: str, size: str, folder: Path, *, with_peers: bool = True) -> tuple[Case, str]:
    """The case, and the checksum of its input. `folder` holds the recipes."""
    if name == SPECTRUM:
        one = frames.spectra(range(_TIMED, _TIMED + 1)).spectra
        judge = partial(load_recipe(recipe_in(folder, name)).inspect_spectrum, one.wavelengths_nm, one.values[0])
        return Case(judge, _answer, {}), checksum(one.values)
    bgr = timed_frame(size, name in ON_WHITE)
    if name in STAGES:
        return STAGES[name](bgr), _input_checksum(size, False)
    inspector = load_recipe(recipe_in(folder, name))
    case = Case(partial(inspector.inspect, bgr), partial(_answer, scored=name != "anomaly"), {})
    if name in PAPERS and isinstance(model := inspector.recipe.model, Classify):
        method = model.method
        vector = method.describe(method.view(*method.read(Picture.from_bgr(bgr))))
        case = case._replace(answer=partial(_answer, vector=vector))
        if with_peers:
            rows = tabulate(_examples(name in ON_WHITE), method, groups=np.arange(_TAUGHT_BOARDS)).rows
            peer_name, _, peer = fastest_peer(name, method, rows, bgr)
            case.peers[peer_name] = peer
    return case, _input_checksum(size, name in ON_WHITE)


@lru_cache(1)
def _input_checksum(size: str, on_white: bool) -> str:
    return checksum(timed_frame(size, on_white))


@lru_cache(1)
def _examples(on_white: bool) -> list[Example]:
    def example(number: int) -> Example:
        bgr = frames.board(number, SIZES["0.3 MP"], knots=number % 2 * 2, on_white=on_white)
        return Example(Picture.from_bgr(bgr), "knotty" if number % 2 else "good")

    return [example(number) for number in range(_TAUGHT_BOARDS)]


def _answer(verdict: Verdict, *, scored: bool = True, vector: Array | None = None) -> Answer:
    """Not `scored` where teaching takes so many steps that last digits grow into other weights."""
    if verdict.outcome == "error":
        raise EdgeError(f"a generated input could not be inspected ({verdict.reason}); run `edge doctor`")
    words = [verdict.outcome, str(verdict.label)]
    numbers = [] if vector is None else [float(np.linalg.norm(vector)), float(np.abs(vector).sum())]
    if scored:
        defects = sorted(verdict.defects, key=lambda defect: defect.box)
        words += [defect.label for defect in defects]
        corners = [(x, y, x + width, y + height) for x, y, width, height in (defect.box for defect in defects)]
        numbers += [verdict.score, *(float(place) for box in corners for place in box)]
    text = " ".join(words)
    return Answer(checksum(np.frombuffer(text.encode(), np.uint8)), numbers, text)
