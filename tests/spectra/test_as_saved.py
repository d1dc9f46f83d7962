"""Rows, words and files that people leave among their spectra."""

import json

import numpy as np
import pytest

from edge.errors import EdgeError
from edge.learn.spectra import teach
from edge.learn.spectra.method import spectral_method
from edge.spectra.files import read_spectra, spectra_in
from tests.fuzz.samples import LABELS, SPECTRA
from tests.synthetic_spectra import synthetic

TABLE, COLUMNS = SPECTRA["table.csv"].decode(), SPECTRA["columns.csv"].decode()


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_text(text)
        return read_spectra(tmp_path / "a.csv")

    return read


def test_totals_and_means_are_no_spectra(read):
    spectra = read(TABLE + "Total," + ",1.5" * 12 + "\n,Mean" + ",0.4" * 12 + "\n")
    assert list(spectra.faults) == [4, 5] and "row of 'Total'" in spectra.faults[4]
    assert np.isnan(spectra.values[4:]).all()


def test_a_class_may_be_called_average(read):
    assert not read(TABLE.replace("oak", "average")).faults


@pytest.mark.parametrize(
    "text",
    [
        COLUMNS.replace("900,", "n/a,"),
        COLUMNS.replace("1010,", "abc,"),
        TABLE.replace(",900,", ",#REF!,"),
        TABLE.replace(",900,", ",about 900,"),
        TABLE.replace(",900,", ",,"),
        TABLE.replace(",1010\n", ",n/a\n"),
    ],
    ids=["first line", "last line", "first heading", "with a word", "empty", "last heading"],
)
def test_a_word_for_an_outer_wavelength_is_refused(text, read):
    with pytest.raises(EdgeError, match=r"in place of its wavelength|where a wavelength would"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        COLUMNS.replace("\n", ",ok\n"),
        COLUMNS.replace(",", ";").replace(".", ",").replace("\n", ";lamp 2, warm\n"),
        COLUMNS.replace("\n", ",\n").replace("900,0.3,", "900,0.3,checked"),
        f"Scans,16\n{COLUMNS}Total,4.5\n",
    ],
    ids=["remarks", "semicolons", "one remark", "setting and total"],
)
def test_remarks_change_nothing(text, read):
    plain, remarked = read(COLUMNS), read(text)
    assert (remarked.values == plain.values).all() and (remarked.wavelengths_nm == plain.wavelengths_nm).all()


def test_a_table_of_labels_is_no_part_but_a_damaged_spectrum_is(tmp_path):
    (tmp_path / "scans.csv").write_text(TABLE)
    (tmp_path / "labels.csv").write_bytes(LABELS)
    (tmp_path / "red label.csv").write_text(COLUMNS.replace("950,", "lost,"))
    assert spectra_in(tmp_path) == [str(tmp_path / "red label.csv"), str(tmp_path / "scans.csv")]


def test_a_table_of_labels_is_known_by_the_column_that_it_shares(tmp_path):
    (tmp_path / "scans.csv").write_text(TABLE)
    (tmp_path / "ref.csv").write_text("board,age,sort\n" + "".join(f"{200 + n},{n},oak\n" for n in range(9)))
    assert spectra_in(tmp_path) == [str(tmp_path / "scans.csv")]


def test_identical_spectra_share_a_fold_and_differing_labels_are_told(monkeypatch):
    labelled, seen, held_out = synthetic(classes=2, each=12, points=30), [], teach.held_out_distances
    labelled.spectra.values[[4, 20]] = labelled.spectra.values[3]
    monkeypatch.setattr(teach, "held_out_distances", lambda *given: seen.append(given[2]) or held_out(*given))
    taught = teach.teach_spectra(labelled, method=spectral_method("simca"))
    assert seen[0].groups[4] == seen[0].groups[3] != seen[0].groups[20] and len(set(seen[0].groups)) == 23
    assert "in 1 of the rows, such as row 3 (c00) and row 20 (c01)" in taught.advice[0]


def test_an_unreadable_spectrum_counts_as_wrong(tmp_path, edge_command, request):
    labelled = synthetic("curved", classes=2, each=20, points=24, apart=2)
    rows = [["kind", *labelled.spectra.wavelengths_nm.round(3)]]
    rows += [[label, *values] for label, values in zip(labelled.labels, labelled.spectra.values, strict=True)]
    rows[1][5] = "lost"
    (tmp_path / "a.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in [*rows, ["Total", *[9] * 24]]))
    recipe = request.config.rootpath / "tests/fixtures/spectra-1.recipe"
    result = edge_command("evaluate", recipe, tmp_path / "a.csv", "--json", "--report", tmp_path / "a.html")
    scores = json.loads(result.stdout)
    assert (result.exit_code, scores["accuracy"], len(scores["errors"])) == (1, pytest.approx(39 / 40), 2)
    assert scores["classes"] == ["c00", "c01"] and scores["false_rejects"]["of"] == 20
