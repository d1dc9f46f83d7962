import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edge
from edge.inspection.recipe import read_recipe
from tests.fuzz.damage import damaged_bytes, damaged_tree, refused_or_read, tries
from tests.parts import part

FIXTURES = Path(__file__).parents[1] / "fixtures"
TASKS = ("classify", "locate", "anomaly", "spectra")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def unpacked(task):
    arrays = dict(np.load(FIXTURES / f"{task}-1.recipe"))
    return json.loads(arrays.pop("recipe").tobytes()), arrays


def packed(path, head, arrays):
    with path.open("wb") as file:
        np.savez(file, recipe=np.frombuffer(json.dumps(head).encode(), np.uint8), **arrays)
    return path


def with_first(array, value):
    array = array.astype(np.float32)
    array.flat[0] = value
    return array


MISFITS = {
    "one value": lambda array: array.ravel()[:1],
    "empty": lambda array: array[:0],
    "shorter": lambda array: array[:-1],
    "wider": lambda array: np.concatenate([array, array], axis=-1),
    "deeper": lambda array: array[None],
    "no axes": lambda array: array.ravel()[0],
    "text": lambda array: np.full(array.shape, "1"),
    "complex": lambda array: array.astype(np.complex64),
    "other kind": lambda array: np.zeros(array.shape, np.int32 if array.dtype.kind == "f" else np.float32),
    "nan": lambda array: with_first(array, np.nan),
    "endless": lambda array: with_first(array, np.inf),
}


@pytest.mark.parametrize("task", TASKS)
@tries(40)
@given(data=st.data())
def test_an_array_that_does_not_fit_is_refused_or_decides_nothing(task, data, tmp_path):
    head, arrays = unpacked(task)
    deciding = json.dumps({key: value for key, value in head["model"].items() if key != "samples"})
    name = data.draw(st.sampled_from([name for name in arrays if f'"{name}"' in deciding and arrays[name].size > 1]))
    arrays[name] = MISFITS[misfit := data.draw(st.sampled_from(list(MISFITS)))](arrays[name])
    # More axes make another sound recipe: nothing else in the file says how many there were.
    if not (misfit == "wider" and f'"axes": "{name}"' in deciding):
        with pytest.raises(edge.EdgeError, match="is damaged"):
            read_recipe(packed(tmp_path / "a.recipe", head, arrays))


@pytest.mark.parametrize("task", TASKS)
@tries(15)
@given(data=st.data())
def test_odd_settings_are_refused_or_give_verdicts(task, data, tmp_path):
    head, arrays = unpacked(task)
    path = packed(tmp_path / "a.recipe", data.draw(damaged_tree(head)), arrays)
    with refused_or_read():
        inspector = edge.load_recipe(path)
        if task == "spectra":
            verdict = inspector.inspect_spectrum(np.linspace(1000, 1800, 24), np.ones(24))
        else:
            verdict = inspector.inspect(part("spotted", 1))
        assert verdict.outcome != "pass" or verdict.score <= inspector.recipe.model.threshold


@tries(40)
@given(content=damaged_bytes((FIXTURES / "spectra-1.recipe").read_bytes()))
def test_damaged_bytes_are_refused_or_change_nothing(content, tmp_path):
    (tmp_path / "a.recipe").write_bytes(content)
    with refused_or_read():
        assert read_recipe(tmp_path / "a.recipe").id == read_recipe(FIXTURES / "spectra-1.recipe").id


def test_an_array_that_claims_to_be_huge_is_refused(tmp_path):
    head, arrays = unpacked("anomaly")
    del arrays["array0"]
    claim = io.BytesIO()
    np.lib.format.write_array_header_1_0(claim, {"descr": "<f4", "fortran_order": False, "shape": (2**40,)})
    with zipfile.ZipFile(packed(tmp_path / "a.recipe", head, arrays), "a") as archive:
        archive.writestr("array0.npy", claim.getvalue())
    with pytest.raises(edge.EdgeError, match="is damaged"):
        read_recipe(tmp_path / "a.recipe")


def test_one_array_cannot_stand_for_many(tmp_path):
    head, arrays = unpacked("classify")
    head["model"]["likenesses"][1] = head["model"]["likenesses"][0]
    with pytest.raises(edge.EdgeError, match="used twice"):
        read_recipe(packed(tmp_path / "a.recipe", head, arrays))
