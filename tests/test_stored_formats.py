"""What users have stored still opens, and what a newer release stored is refused. The archive has its own test."""

import re
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import edge
from edge.capture.sim.belt import SimulatedBelt
from edge.config import Config, SimConfig
from edge.nodes.bridge.spool import Spool
from edge.nodes.bridge.state import StateFile
from edge.nodes.display.login import Login
from edge.nodes.display.teaching import Teaching
from edge.nodes.display.teaching.records import Mark
from edge.station.choices import Choices
from edge.vision.belt_look import read_look
from edge.vision.profile import read_profile
from tests.synthetic_spectra import synthetic


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("fixtures"), tmp_path / "stored"))


def profile(stored):
    found = read_profile(stored / "profile-1.json")
    return found.size, found.mm_per_pixel, found.camera.exposure_us, found.lens.radial, found.gains[1, 1, 2]


def belt_look(stored):
    found = read_look(stored / "belt-look-1.json", "fixture")
    return found.patches[0], found.edge_widths


def choices(stored):
    found = Choices(Config(), stored / "choices-1")
    return found.region, found.recipe()[:2]


def login(stored):
    return Login(stored / "login-1").check("sorting line").version


def bridge(stored):
    position = StateFile(stored / "bridge-1/state.json").positions["tcp://127.0.0.1:5556"]
    (letter,) = Spool(stored / "bridge-1/spool", 10**6, pytest.fail).next_batch()
    return position.run, position.next_seq, letter.topic


def teaching(stored):
    with closing(Teaching(stored / "teaching-1", None)) as opened:
        discs, (board,) = opened.product("discs"), opened.examples("boards", None, 0, 9).items
        return discs.pile, {each.name: each.count for each in discs.classes}, board.marks


FORMATS = [
    (profile, "profile-1.json", ((416, 312), 0.25, 800, (-0.02, 0, 0), 1.25)),
    (belt_look, "belt-look-1.json", ((70, 60, 55, 2), (1.5, None))),
    (choices, "choices-1/chosen/choices.json", ((8, 8, 200, 100), ("discs", b"stands for a recipe"))),
    (login, "login-1/login.json", 1),
    (bridge, "bridge-1/state.json", ("r1", 7, "top/verdict")),
    (teaching, "teaching-1/discs/product.json", (1, {"good": 1, "spotted": 1}, [Mark((5, 5, 20, 20), "knot")])),
]


@pytest.mark.parametrize(("read", "name", "content"), FORMATS, ids=[each[1] for each in FORMATS])
def test_format_1_opens_and_format_2_is_refused(read, name, content, stored):
    assert read(stored) == content
    path = stored / name
    path.write_text(re.sub(r'("format"|"version"): ?1', r"\1: 2", path.read_text()))
    with pytest.raises(edge.EdgeError, match=rf"{path.name}.*(format 2|newer|cannot be read)"):
        read(stored)


def test_a_newer_pending_correction_does_not_stop_teaching(stored):
    (pending := stored / "teaching-1/.correction.json").write_text('{"format": 2}')
    with closing(Teaching(stored / "teaching-1", None)) as opened:
        assert len(opened.products()) == 2
    assert pending.exists()


def test_a_stored_locate_recipe_still_finds_a_knot(stored):
    boards = map(SimulatedBelt(SimConfig(seed=2, width_px=416, height_px=312)).board, range(30))
    knotty = next(board for board in boards if [defect.label for defect in board.defects] == ["knot"])
    verdict = edge.load_recipe(stored / "locate-1.recipe").inspect(knotty.picture.read())
    assert (verdict.outcome, [defect.label for defect in verdict.defects]) == ("reject", ["knot"])


def test_a_stored_spectra_recipe_still_names_spectra(stored):
    labelled = synthetic("curved", classes=2, each=20, points=24, apart=2)
    verdicts = edge.load_recipe(stored / "spectra-1.recipe").inspect_spectra(labelled.spectra)
    assert [verdict.label for verdict in verdicts] == labelled.labels
    assert np.mean([verdict.outcome == "pass" for verdict in verdicts]) == pytest.approx(0.5, abs=0.05)
