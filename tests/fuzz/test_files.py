import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config import load_config
from edge.errors import EdgeError
from edge.inspection.grading import Grading
from edge.inspection.methods import METHODS, with_setting
from edge.inspection.recipe import read_recipe
from edge.inspection.rules import Measured
from edge.learn.annotations import read_marked
from edge.spectra.files import read_columns, read_spectra
from edge.vision.belt_look import read_look
from edge.vision.profile import read_profile
from tests.fuzz import samples
from tests.fuzz.damage import ODD_VALUES, damaged_bytes, damaged_json, refused_or_read, tries

FIXTURES = Path(__file__).parents[1] / "fixtures"
BOARDS = read_recipe(FIXTURES / "locate-1.recipe").model


def written(path, content):
    path.write_bytes(content)
    return path


def test_the_samples_are_sound(tmp_path):
    for name, content in samples.SPECTRA.items():
        assert not read_spectra(written(tmp_path / name, content)).faults
    for name, files in samples.MARKED.items():
        assert read_marked(samples.write_marked(tmp_path / name, files)).frames[0].marks().defects
    assert len(load_config(written(tmp_path / "edge.toml", samples.CONFIG)).grading.rules) == 2


@pytest.mark.parametrize("name", samples.SPECTRA)
@tries(60)
@given(data=st.data())
def test_spectra(name, data, tmp_path):
    path = written(tmp_path / name, data.draw(damaged_bytes(samples.SPECTRA[name])))
    with refused_or_read():
        spectra = read_spectra(path)
        assert spectra.values.shape == (len(spectra.sources), len(spectra.wavelengths_nm))
        assert (np.diff(spectra.wavelengths_nm) > 0).all()
        assert np.flatnonzero(~np.isfinite(spectra.values).all(axis=1)).tolist() == list(spectra.faults)


@tries(60)
@given(content=damaged_bytes(samples.LABELS))
def test_a_table_of_labels(content, tmp_path):
    with refused_or_read():
        assert len(set(map(len, read_columns(written(tmp_path / "labels.csv", content)).values()))) == 1


@pytest.mark.parametrize("kind", samples.MARKED)
@tries(30)
@given(data=st.data())
def test_annotations(kind, data, tmp_path):
    name, sound = next(iter(samples.MARKED[kind].items()))
    content = data.draw(damaged_json(json.loads(sound)) if name.endswith(".json") else damaged_bytes(sound))
    with refused_or_read():
        marked = read_marked(samples.write_marked(tmp_path, samples.MARKED[kind] | {name: content}))
        for value, (x, y, width, height) in marked.frames[0].marks().defects:
            assert 1 <= value <= len(marked.classes)
            assert 0 <= x < x + width <= 64 and 0 <= y < y + height <= 48


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("labelmap", b"background", b"Our classes\nbackground", "would shift"),
        ("coco", b"knot", b"knot\\u0000", "control"),
    ],
)
def test_a_stray_line_or_character_renames_no_class(kind, old, new, cause, tmp_path):
    name, sound = next(iter(samples.MARKED[kind].items()))
    with pytest.raises(EdgeError, match=cause):
        read_marked(samples.write_marked(tmp_path, samples.MARKED[kind] | {name: sound.replace(old, new)}))


@tries(120)
@given(content=damaged_bytes(samples.CONFIG))
def test_config_and_rules(content, tmp_path):
    with refused_or_read():
        rules = load_config(written(tmp_path / "edge.toml", content)).grading
        grade = Grading(rules, BOARDS).ruling([Measured("knot", 5), Measured("stain", 9)]).grade
        assert grade in (*rules.grades, "reject")


@tries(60)
@given(data=st.data())
def test_settings_of_methods(data):
    method = METHODS[data.draw(st.sampled_from(list(METHODS)))]
    key = data.draw(st.sampled_from([setting.key for setting in method.settings()]))
    with refused_or_read():
        with_setting(method, key, str(data.draw(st.sampled_from(ODD_VALUES))))


@tries(60)
@given(content=damaged_json(json.loads((FIXTURES / "profile-1.json").read_bytes())))
def test_profiles(content, tmp_path):
    with refused_or_read():
        assert (read_profile(written(tmp_path / "profile.json", content)).gains > 0).all()


@tries(30)
@given(content=damaged_json(json.loads((FIXTURES / "belt-look-1.json").read_bytes())))
def test_belt_looks(content, tmp_path):
    with refused_or_read():
        read_look(written(tmp_path / "look.json", content), "fixture")
