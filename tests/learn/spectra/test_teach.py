import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from edge.errors import EdgeError, WrongCallError
from edge.learn.spectra.teach import folds, spectral_method, teach_spectra
from edge.spectra.spectrum import Labelled, Spectra
from tests.synthetic_spectra import part_of, synthetic


def test_the_default_learns_clustered_classes_and_accepts_new_members():
    table = synthetic("modes", 4, 200, 60)
    held = folds(table.labels, None, 4) > 0
    taught, tested = part_of(table, ~held), part_of(table, held)
    model = teach_spectra(taught).recipe.model
    probabilities, accepted = model.memberships(tested.spectra.values)
    classes, truth = np.array(model.classes), np.array(tested.labels)
    linear = LinearDiscriminantAnalysis().fit(taught.spectra.values, taught.labels).score(tested.spectra.values, truth)
    assert (classes[probabilities.argmax(axis=1)] == truth).mean() > max(linear + 0.05, 0.9)
    assert accepted[classes == truth[:, None]].mean() > 0.93


@pytest.mark.parametrize("kind", ["plain", "modes", "curved"])
def test_few_spectra_still_accept_new_members(kind):
    table = synthetic(kind, 2, 150, 100, apart=3)
    held = folds(table.labels, None, 10) > 0
    model, tested = teach_spectra(part_of(table, ~held)).recipe.model, part_of(table, held)
    accepted = model.memberships(tested.spectra.values)[1]
    assert accepted[np.array(model.classes) == np.array(tested.labels)[:, None]].mean() > 0.85


def test_repeat_scans_do_not_flatter_labels_that_mean_nothing():
    specimens = synthetic("plain", 2, 20, 40, apart=0)
    groups = np.repeat(np.arange(40), 4)
    values = specimens.spectra.values[groups] + np.random.default_rng(0).normal(0, 1e-4, (160, 40))
    spectra, labels = Spectra(specimens.spectra.wavelengths_nm, values, [""] * 160), np.repeat(specimens.labels, 4)
    grouped, loose = (teach_spectra(Labelled(spectra, list(labels), each, [])).recipe for each in (groups, None))
    accuracy = [recipe.taught_on.cross_validated["balanced_accuracy"] for recipe in (grouped, loose)]
    assert accuracy[0] < 0.8 < 0.95 < accuracy[1]


def test_folds_are_stratified_and_keep_groups_whole():
    groups = np.repeat(np.arange(30), 2)
    fold_of_row = folds(["a"] * 20 + ["b"] * 40, groups, 5, 1)
    assert (fold_of_row[::2] == fold_of_row[1::2]).all()
    assert np.bincount(fold_of_row[:20]).tolist() == [4] * 5


@pytest.mark.parametrize("name", ["default", "simca"])
@pytest.mark.parametrize("groups", [None, np.repeat([0, 1], 3)])
def test_three_spectra_a_class_teach_with_advice(name, groups):
    table = synthetic("plain", 2, 3, 30)._replace(groups=groups)
    taught = teach_spectra(table, method=spectral_method(name))
    assert len(taught.advice) == 2
    assert np.isfinite(taught.recipe.model.memberships(table.spectra.values)[0]).all()


def test_a_flat_spectrum_is_left_out_and_too_few_are_refused():
    table = synthetic("plain", 2, 4, 30)
    table.spectra.values[0] = 0
    assert "row 0: the spectrum is flat" in teach_spectra(table, method=spectral_method("simca")).unreadable[0]
    table.spectra.values[1] = 0
    with pytest.raises(EdgeError, match="class c00 has too few"):
        teach_spectra(table)


@pytest.mark.parametrize("setting", ["window=21", "window=180nm", "window_nm=180"])
def test_a_window_is_in_points_or_nm(setting):
    assert spectral_method("simca", [setting]).pretreatments(np.arange(900, 1800, 9.0))[0].window == 21


@pytest.mark.parametrize(
    "settings",
    [["window=20"], ["window=201"], ["level=75"], ["k=2"], ["derivative=3"], ["pretreatment=raw", "order=3"]],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(WrongCallError, match=settings[-1].partition("=")[0]):
        spectral_method("simca", settings).pretreatments(np.arange(100.0))
