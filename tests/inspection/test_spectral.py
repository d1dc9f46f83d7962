import subprocess
import sys

import numpy as np
import pytest

import edge
from edge.config.grading import GradingConfig, RuleConfig
from edge.inspection.inspector import Inspector
from edge.inspection.recipe import save_recipe
from edge.learn.spectra.teach import spectral_method, teach_spectra
from edge.spectra.spectrum import Spectra
from tests.synthetic_spectra import part_of, synthetic

TABLE = synthetic("plain", 4, 80, 80, apart=6)
KNOWN, HELD = np.arange(320) < 240, np.arange(320) % 2 == 1
NEW, GRID = part_of(TABLE, KNOWN & HELD), TABLE.spectra.wavelengths_nm
GOOD = NEW.spectra.values[1]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("spectra") / "species.recipe"
    save_recipe(teach_spectra(part_of(TABLE, KNOWN & ~HELD), ["c00"]).recipe, path)
    return path


@pytest.fixture(scope="module")
def inspector(path):
    return edge.load_recipe(path)


def test_members_are_sorted_and_strangers_are_unsure(inspector):
    inspector.warm_up()
    verdicts = inspector.inspect_spectra(NEW.spectra)
    assert [(each.source, each.label) for each in verdicts] == list(zip(NEW.spectra.sources, NEW.labels, strict=True))
    assert np.mean([each.outcome == ("pass" if each.label == "c00" else "reject") for each in verdicts]) > 0.92
    assert all("in no class" in each.reason for each in inspector.inspect_spectra(part_of(TABLE, ~KNOWN).spectra))


@pytest.mark.parametrize("name", ["default", "simca"])
def test_a_spectrum_in_several_classes_names_them(name):
    table = synthetic("plain", 2, 40, 40, apart=0)
    inspector = Inspector(teach_spectra(table, ["all"], spectral_method(name)).recipe)
    found = [(each.outcome, each.reason) for each in inspector.inspect_spectra(table.spectra)]
    assert found.count(("unsure", "in several classes: c00, c01")) > 20


def test_bad_rows_never_pass_and_spare_the_rest(inspector):
    values = np.tile(GOOD, (3000, 1))
    values[2000, 5], values[2001], values[2002], values[2003] = np.nan, np.nan, 1e300 * GOOD, 0
    values[2004], values[2005, 0] = np.minimum(GOOD, np.median(GOOD)), np.inf
    verdicts = inspector.inspect_spectra(Spectra(GRID, values, ["x"] * 3000, {2001: "x: is cut short"}))
    odd = {row: each.outcome for row, each in enumerate(verdicts) if each.outcome != "pass"}
    assert odd == {2000: "error", 2001: "error", 2002: "error", 2003: "unsure", 2004: "unsure", 2005: "error"}
    for row, word in ((2000, "missing"), (2001, "cut short"), (2003, "flat"), (2004, "saturated")):
        assert word in verdicts[row].reason


@pytest.mark.parametrize("offset", [-5, -1, 1, 5])
def test_a_baseline_never_turns_one_class_into_another(inspector, offset):
    verdicts = inspector.inspect_spectra(Spectra(GRID, NEW.spectra.values + offset, NEW.spectra.sources))
    assert all(
        each.outcome == "unsure" or each.label == truth for each, truth in zip(verdicts, NEW.labels, strict=True)
    )


def test_other_grids(inspector):
    finer = np.linspace(990, 1810, 333)
    assert inspector.inspect_spectrum(finer, np.interp(finer, GRID, GOOD)).outcome == "pass"
    assert inspector.inspect_spectrum(list(GRID[::-1]), list(GOOD[::-1])).outcome == "pass"
    assert "1000 to 1800 nm" in inspector.inspect_spectrum(GRID[:50], GOOD[:50]).reason


@pytest.mark.parametrize(("grid", "values"), [(GRID, GOOD[1:]), ([], []), (None, None), ("a", "b"), (0 * GRID, GOOD)])
def test_what_is_no_spectrum_is_an_error(inspector, grid, values):
    assert inspector.inspect_spectrum(grid, values).outcome == "error"


def test_a_picture_is_an_error(inspector):
    assert "judges spectra" in inspector.inspect(np.zeros((64, 64, 3), np.uint8)).reason


def test_rules_grade_by_label(inspector):
    graded = Inspector(inspector.recipe, grading=GradingConfig(rules=(RuleConfig(label="c01", grade="B"),)))
    found = {(each.label, each.grade) for each in graded.inspect_spectra(NEW.spectra) if each.outcome != "unsure"}
    assert found == {("c00", "reject"), ("c01", "B"), ("c02", "reject")}


def test_inspection_loads_no_fitting_library(path):
    code = (
        f"import sys, edge; edge.load_recipe({str(path)!r}).warm_up();"
        "print([name for name in ('sklearn', 'scipy.linalg', 'scipy.signal') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
