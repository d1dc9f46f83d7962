import re
from pathlib import Path

import pytest

from edge.config import Config, StationConfig, load_config, with_options
from edge.errors import WrongCallError

MANUAL = (Path(__file__).parents[1] / "docs" / "station.md").read_text()


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "line.toml").write_text(text, encoding=encoding)
    return load_config(tmp_path / "line.toml")


def test_an_empty_file_gives_the_defaults_on_loopback(tmp_path):
    assert load(tmp_path, "") == Config()
    assert Config().station.publish == "tcp://127.0.0.1:5556"


def test_paths_start_at_the_file_and_a_bom_is_fine(tmp_path):
    text = '[station]\r\nrecipe = "bûches.recipe"\r\nsource = "/photos"\r\nfps = 3'
    expected = StationConfig(recipe=str(tmp_path / "bûches.recipe"), source="/photos", fps=3.0)
    assert load(tmp_path, text, "utf-8-sig").station == expected


@pytest.mark.parametrize("source", ["sim", "./sim"])
def test_the_simulator_and_a_folder_of_its_name_stay_apart(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    assert load(Path(), f'station.source = "{source}"').station.source == source


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[station]\nworkers = 0", "station.workers is 0; give a whole number from 1 to 64, or leave it out"),
        ("[station]\nworkers = true", "station.workers is True; give a whole number"),
        ("[station]\nfps = nan", "station.fps is nan; give a number"),
        ('[station]\nfps = "5"', "station.fps is '5'; give a number"),
        ('[station]\nrecipe = "new\\things"', "station.recipe is 'new\\things'; give a recipe file's path"),
        ("[station]\nrecipie = 1", "station.recipie is not a setting; did you mean station.recipe?"),
        ("[Staton]", "Staton is not a setting; did you mean station?"),
        ("seed = 1", "seed is not a setting; move it under [sim]"),
        ("[sim]\nzzz = 1", "sim.zzz is not a setting; remove it, or use one of width_px, "),
        ("[[station]]", "station is not a section"),
        ("novelty = 1\nversion = 2", "version is 2; give 1"),
        ("[station", "is not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_cure(tmp_path, text, complaint):
    with pytest.raises(WrongCallError, match=re.escape(f"line.toml: {complaint}")):
        load(tmp_path, text)


def test_unreadable_files(tmp_path):
    with pytest.raises(WrongCallError, match="saved as UTF-8"):
        load(tmp_path, "version = 1", "utf-16")
    with pytest.raises(WrongCallError, match="No such file"):
        load_config(tmp_path / "absent.toml")


def test_options_override_and_are_checked():
    assert with_options(StationConfig(fps=2, frames=9), fps=4.0, frames=None) == StationConfig(fps=4, frames=9)
    with pytest.raises(WrongCallError, match="--frames is 0; give"):
        with_options(StationConfig(), frames=0)


def test_the_manual_has_a_valid_example_and_every_setting(tmp_path):
    assert load(tmp_path, re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1]).station.source == "sim"
    for key in StationConfig.__struct_fields__:
        assert f"`{key}`" in MANUAL
