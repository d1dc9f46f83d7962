"""The commands on spectra, as a user calls them."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.learn.spectra.contenders import spectral_contenders
from edge.learn.spectra.membership import membership

NM = np.linspace(950, 1650, 60)
WOODS = ("ash", "birch", "<b>oak")


def edge(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write_table(path, seed=0, count=60, classes=WOODS, scans=1, apart=0.1):
    """Row i is of class i % len(classes). The scans of one board differ by a little noise."""
    rng, peaks = np.random.default_rng(seed), np.exp(-(((NM - np.linspace(1000, 1600, 8)[:, None]) / 50) ** 2))
    heights = np.random.default_rng(99).normal(0.5, apart, (len(classes), 8))
    lines = ["species,board," + ",".join(f"X{nm:.1f}" for nm in NM)]
    for row in range(count):
        values = (heights[row % len(classes)] + rng.normal(0, 0.01, 8)) @ peaks + rng.normal(0, 0.002, len(NM))
        for _ in range(scans):
            cells = (f"{value:.6f}" for value in values + rng.normal(0, 1e-5, len(NM)))
            lines.append(",".join([classes[row % len(classes)], str(1000 * seed + row), *cells]))
    Path(path).write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    edge("train", write_table(folder / "taught.csv"), "-o", folder / "wood.recipe", "--pass", "ash")
    write_table(folder / "new.csv", seed=1, count=30)
    (folder / "photos/good").mkdir(parents=True)
    cv2.imwrite(str(folder / "photos/good/a.png"), np.zeros((40, 40), np.uint8))
    return folder


@pytest.fixture(autouse=True)
def _in_the_shop(shop, monkeypatch):
    monkeypatch.chdir(shop)


def test_inspect_gives_a_verdict_a_row_in_order():
    verdicts = list(map(json.loads, edge("inspect", "wood.recipe", "new.csv", "--json").stdout.splitlines()))
    assert [each["source"] for each in verdicts] == [f"new.csv:{line}" for line in range(2, 32)]
    assert [each["label"] for each in verdicts] == list(WOODS) * 10
    assert {each["label"] for each in verdicts if each["outcome"] == "pass"} == {"ash"}


def test_inspect_goes_on_after_a_bad_file_and_exits_with_1(tmp_path):
    (tmp_path / "a.csv").write_text("")
    write_table(tmp_path / "b.csv", count=3)
    lines = edge("inspect", "wood.recipe", tmp_path, "photos", "photos/good/a.png", status=1).stdout.splitlines()
    assert [line.startswith("ERROR") for line in lines] == [True, False, False, False, True, True]
    assert "holds no spectra" in lines[4]
    assert "is a picture" in lines[5]


def test_a_recipe_for_pictures_names_a_table_for_what_it_is():
    assert "judges pictures" in edge("inspect", "softwood", "new.csv", status=1).stdout


def test_without_a_passing_class_labels_are_shown_and_pass_all_is_offered(tmp_path):
    edge("train", "taught.csv", "-o", tmp_path / "r", "--method", "simca", "--set", "level=0.99")
    result = edge("inspect", tmp_path / "r", "new.csv")
    assert re.search(r"REJECT new.csv:\d+  birch", result.stdout)
    assert "--pass all" in result.stderr


def test_evaluate_counts_an_unknown_class_as_wrong_and_in_no_class(tmp_path):
    table = write_table(tmp_path / "t.csv", seed=2, count=40, classes=("ASH", *WOODS[1:], "teak"))
    scores = json.loads(edge("evaluate", "wood.recipe", table, "--json", "--report", tmp_path / "r.html").stdout)
    assert (scores["pictures"], scores["balanced_accuracy"], scores["escapes"]["count"]) == (40, 0.75, 0)
    assert scores["membership"]["per_class"]["teak"]["in_none"] == 10
    page = (tmp_path / "r.html").read_text()
    assert all(words in page for words in ("as measured", "as treated", "PC1", "distance to &lt;b&gt;oak"))
    assert "<b>oak" not in page


def test_repeat_scans_do_not_narrow_the_intervals(tmp_path):
    once, thrice = (
        json.loads(edge("evaluate", "wood.recipe", table, "--group", "board", "--json").stdout)["accuracy_interval"]
        for table in ("new.csv", write_table(tmp_path / "t.csv", seed=1, count=30, scans=3))
    )
    assert thrice == pytest.approx(once)


def test_a_report_of_many_classes_and_rows_stays_small(tmp_path):
    classes = [f"wood {number}" for number in range(30)]
    taught = write_table(tmp_path / "a.csv", count=300, classes=classes)
    edge("train", taught, "-o", tmp_path / "r", "--method", "simca")
    edge("evaluate", tmp_path / "r", write_table(tmp_path / "b.csv", 1, 9000, classes), "--report", tmp_path / "p")
    page = (tmp_path / "p").read_text()
    assert len(page) < 500_000
    assert all(f"</b>{name}</span>" in page for name in classes)


def test_compare_gives_the_papers_table_beside_the_default(tmp_path):
    results = json.loads(edge("compare", "taught.csv", "--folds", 3, "--json", "--report", tmp_path / "p").stdout)
    tallies = {each["name"]: each["membership"]["overall"] for each in results["results"]}
    assert set(tallies) == {"default", "simca raw", "simca snv", "simca savgol"}
    assert {each["in_one"] + each["in_several"] + each["in_none"] for each in tallies.values()} == {60}
    assert tallies["default"]["accepted"]["share"] > tallies["simca raw"]["accepted"]["share"]
    assert (tmp_path / "p").read_text().count("<h3>Coomans") == 4
    assert "strict accuracy" in edge("compare", "taught.csv", "--method", "simca", "--holdout", 30).stdout


def test_compare_keeps_the_scans_of_a_specimen_together(tmp_path):
    table = write_table(tmp_path / "alike.csv", count=24, scans=4, apart=0)
    call = ("compare", table, "--method", "default", "--set", "pretreatment=raw", "--folds", 3, "--json")
    leaking, grouped = (json.loads(edge(*call, *more).stdout) for more in ((), ("--group", "board")))
    assert grouped["copies"] == 72
    assert grouped["results"][0]["accuracy"] < 0.6 < 0.8 < leaking["results"][0]["accuracy"]


def test_what_is_in_the_test_set_is_not_taught(tmp_path):
    call = ("compare", "taught.csv", "--method", "simca", "--test")
    assert json.loads(edge(*call, "new.csv", "--json").stdout)["results"][0]["pictures"] == 30
    assert "too few different specimens" in edge(*call, "taught.csv", status=1).stderr
    rescanned = write_table(tmp_path / "again.csv", apart=0.11)
    edge(*call, rescanned)
    assert "too few different specimens" in edge(*call, rescanned, "--group", "board", status=1).stderr


def test_the_papers_figures():
    accepted = np.array([[1, 0], [1, 1], [0, 0], [0, 1], [0, 1], [0, 1]], bool)
    counted = membership(["a", "b", "unknown"], np.array([0, 0, 0, 0, 1, 2]), accepted)
    a, b, overall = counted.per_class["a"], counted.per_class["b"], counted.overall
    assert (a.in_one, a.in_several, a.in_none) == (2, 1, 1)
    assert (a.strict_accuracy.share, a.accepted.share, a.precision.share, b.precision.share) == (0.25, 0.5, 1, 1 / 3)
    assert (overall.strict_accuracy.share, overall.precision.share) == (2 / 6, 2 / 4)


def test_a_sweep_of_the_filter_leaves_the_unfiltered_as_they_are():
    chosen = spectral_contenders(["simca"], ["level=0.9"], "window=5,9")
    assert list(chosen) == ["simca raw", "simca snv", "simca savgol window=5", "simca savgol window=9"]
    assert {each.level for each in chosen.values()} == {0.9}


def test_tune_and_methods(tmp_path):
    assert "20 good spectra cannot vouch" in edge("tune", "wood.recipe", "--lose", 10, "-o", tmp_path / "r").stdout
    assert "level=0.75" in edge("methods", "simca").stdout
    assert "level=0.95" in edge("methods").stdout


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("train taught.csv -o x --split", "--split is for pictures"),
        ("train taught.csv -o x --classifier knn", "--classifier is for pictures"),
        ("train taught.csv -o x --task locate", "is for pictures"),
        ("train taught.csv -o taught.csv", "would be overwritten"),
        ("train photos -o x --label species", "--label is for spectra"),
        ("train photos -o x --method simca", "a method for spectra"),
        ("train photos/good/a.png -o x", "is one picture"),
        ("inspect wood.recipe new.csv --overlay x", "--overlay is for pictures"),
        ("inspect wood.recipe new.csv --split", "--split is for pictures"),
        ("evaluate softwood new.csv", "DATA holds spectra"),
        ("evaluate softwood photos --group board", "--group is for spectra"),
        ("evaluate wood.recipe new.csv --report new.csv", "would be overwritten"),
        ("compare taught.csv --turned", "--turned is for pictures"),
        ("compare taught.csv --test photos", "two of a kind"),
        ("compare photos --join board", "--join is for spectra"),
        ("similar wood.recipe new.csv", "keeps no taught pictures"),
        ("features taught.csv", "holds spectra"),
    ],
)
def test_what_is_for_the_other_kind_of_part_is_refused(call, words):
    assert words in edge(*call.split(), status=2).stderr
    assert not Path("x").exists()
