import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from edge.bus.errand import ask_station, asker_for
from edge.commands import CHUNK_BYTES, MOST_RECIPE_BYTES, FetchRecipe, GoBack, LoadRecipe, PutRecipe, SetRegion
from edge.config import SERVICE_CONFIG, Config, load_config
from edge.doctor.station import check_recipe
from edge.errors import EdgeError
from edge.inspection.recipe import read_recipe, save_recipe
from edge.station.choices import SERVICE_DATA, Choices, Held, data_folder, hold
from edge.station.parcel import Parcel
from edge.station.shelf import Shelf
from tests.plant import Given, Stations, eventually, free_port

BOX = (10, 20, 200, 100)


@pytest.fixture
def line(tmp_path, recipe_path):
    """A folder with line.toml, which names a.recipe, and with b.recipe."""
    shutil.copy(recipe_path, tmp_path / "a.recipe")
    save_recipe(read_recipe(recipe_path).with_threshold(0.25), tmp_path / "b.recipe")
    write(tmp_path)
    return tmp_path


def write(line, recipe="a.recipe", more=""):
    sim = '[sim]\nscene = "seeds"\nwidth_px = 320\nheight_px = 240\nseeds_in_view = 2\nfps = 5\n'
    (line / "line.toml").write_text(f'[station]\nsource = "sim"\nrecipe = "{recipe}"\n{sim}{more}')


def choices_of(line):
    config = load_config(line / "line.toml")
    return Choices(config, data_folder(config, str(line / "line.toml")))


def shelf_of(line):
    shelf = Shelf(load_config(line / "line.toml"), Given(None), choices_of(line))
    return shelf, shelf.resume()


def ask(asker, command):
    assert asker.ask(command)
    return eventually(asker.answers)[0]


def put(asker, name, content):
    for offset in range(0, len(content), CHUNK_BYTES):
        chunk = content[offset : offset + CHUNK_BYTES]
        answer = ask(asker, PutRecipe(name=name, size=len(content), offset=offset, data=chunk))
    return answer


def status_of(endpoint):
    with asker_for(endpoint, None) as (_, _, status):
        return status


@contextmanager
def running(line, *options):
    endpoint, log = f"tcp://127.0.0.1:{free_port()}", line / "log"
    command = [sys.executable, "-m", "edge", "run", line / "line.toml", "--publish", endpoint, *options]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
        try:
            while "running" not in log.read_text():
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(0.1)
            yield endpoint
        finally:
            process.send_signal(signal.SIGKILL)


def test_choices_survive_a_kill_and_the_option_wins(line):
    with running(line) as endpoint:
        eventually(lambda: status_of(endpoint).frame_size)
        assert not (line / "line.data").exists()
        for box, cause in [((300, 0, 100, 100), "outside"), ((-1, 0, 99, 99), "outside"), ((0, 0, 5, 99), "16 or")]:
            with pytest.raises(EdgeError, match=cause):
                ask_station(endpoint, SetRegion(region=box))
        ask_station(endpoint, SetRegion(region=BOX))
        ask_station(endpoint, LoadRecipe(name="b"))
    with running(line, "--recipe", line / "a.recipe") as endpoint:
        assert status_of(endpoint).recipe_name == "a"
    with running(line) as endpoint:
        status = status_of(endpoint)
        assert (status.recipe_name, status.previous_recipe_name, status.region) == ("b", "a", BOX)
        assert "taking the recipe b and the region [10, 20, 200, 100]" in (line / "log").read_text()
        assert ask_station(endpoint, GoBack()).recipe == read_recipe(line / "a.recipe").id


def test_a_recipe_is_handed_over_fetched_and_taken_back(line):
    content, first = (line / "b.recipe").read_bytes(), read_recipe(line / "a.recipe").id
    with Stations() as start, asker_for(start(recipe=str(line / "a.recipe")).endpoint, None) as (asker, _, _):
        assert "no earlier recipe" in ask(asker, GoBack()).error
        assert "whole frames" in ask(asker, SetRegion(region=BOX)).error
        torn = put(asker, "torn", content[:-100])
        assert (torn.recipe, torn.error.startswith("torn: is not a recipe")) == ("1f", True)
        new = put(asker, "../../new", content).recipe
        assert new == read_recipe(line / "b.recipe").id
        fetched = ask(asker, FetchRecipe(recipe=new, offset=100))
        assert (fetched.data, fetched.size) == (content[100 : 100 + CHUNK_BYTES], len(content))
        assert "not the one in use" in ask(asker, FetchRecipe(recipe="1f")).error
        assert [ask(asker, GoBack()).recipe for _ in range(2)] == [first, new]


def test_chunks_of_two_senders_never_mix():
    parcel = Parcel()
    head, tail = (PutRecipe(name="a", size=4, offset=at, data=data) for at, data in [(0, b"ab"), (2, b"cd")])
    assert parcel.add([b"one"], head, 0) is parcel.add([b"two"], head, 0) is None
    with pytest.raises(EdgeError, match="send it all again"):
        parcel.add([b"one"], tail, 0)
    assert parcel.add([b"two"], tail, 0) == Held("a", b"abcd")
    with pytest.raises(EdgeError, match="over 128 MB"):
        parcel.add([b"one"], PutRecipe(name="a", size=MOST_RECIPE_BYTES + 1, data=b"a"), 0)


def test_an_edit_wins_for_its_own_setting_and_for_good(line):
    choices = choices_of(line)
    choices.keep_recipes(hold(line / "b.recipe"), None)
    choices.keep_region(BOX)
    write(line, "softwood")
    edited = choices_of(line)
    assert (edited.recipe(), edited.region) == (None, BOX)
    edited.forget_lapsed()
    write(line, more="[belt]\nregion = [0, 0, 50, 50]")
    assert (choices_of(line).recipe(), choices_of(line).region) == (None, None)


@pytest.mark.parametrize("handed_over", [True, False])
def test_teaching_the_configs_file_again_replaces_only_a_handed_over_recipe(line, handed_over):
    held = hold(line / "b.recipe")
    choices_of(line).keep_recipes(held._replace(path=None) if handed_over else held, None)
    save_recipe(read_recipe(line / "a.recipe").with_threshold(0.7), line / "a.recipe")
    assert choices_of(line).recipe_name == (None if handed_over else "b")


def test_a_damaged_choice_is_not_replaced_by_another_products_recipe(line):
    choices_of(line).keep_recipes(hold(line / "b.recipe")._replace(path=None), None)
    config = load_config(line / "line.toml")
    assert check_recipe(config, None, choices_of(line)).level == "ok"
    next((line / "line.data/chosen").glob("*.copy")).write_bytes(b"torn")
    shelf, inspector = shelf_of(line)
    assert (inspector, "cannot be used" in shelf.warnings[0]) == (None, True)
    assert check_recipe(config, None, choices_of(line)).level == "fault"
    (line / "line.data/chosen/choices.json").write_text('{"format": 2}')
    with pytest.raises(EdgeError, match="newer format"):
        choices_of(line)


def test_a_change_that_cannot_be_stored_holds_and_warns(line):
    (line / "line.data").write_text("in the way")
    shelf, _ = shelf_of(line)
    assert shelf.load("b").name == "b"
    assert "forgotten at a restart" in shelf.warnings[0]


def test_a_change_is_stored_once_the_disk_takes_it(line, monkeypatch):
    monkeypatch.setattr("edge.station.desk._SAVE_AGAIN_S", 0.01)
    (line / "line.data").write_text("in the way")
    choices = choices_of(line)
    choices.keep_region(BOX)
    monkeypatch.setattr("edge.station.shelf.Choices", lambda config: choices)
    with Stations() as stations:
        station = stations()
        assert not station.first.remembers
        (line / "line.data").unlink()
        eventually(lambda: station.sent[-1].remembers and not station.sent[-1].warnings)
    assert choices_of(line).region == BOX


def test_unrelated_runs_share_no_folder(line, monkeypatch):
    assert data_folder(Config(), None) is None
    assert data_folder(Config(), str(line / "line.toml")) == line / "line.data"
    monkeypatch.setattr("pathlib.Path.is_file", lambda _: True)
    assert data_folder(Config(), str(SERVICE_CONFIG)) == SERVICE_DATA
