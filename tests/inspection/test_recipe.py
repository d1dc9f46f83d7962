import io
import json
from pathlib import Path

import numpy as np
import pytest

import edge
from edge.inspection.recipe import read_recipe, save_recipe
from tests.parts import part


def rewritten(recipe_path, target, change):
    arrays = dict(np.load(recipe_path))
    head = json.loads(arrays["recipe"].tobytes())
    change(head, arrays)
    packed = io.BytesIO()
    np.savez(packed, **arrays | {"recipe": np.frombuffer(json.dumps(head).encode(), np.uint8)})
    target.write_bytes(packed.getvalue())
    return target


def test_a_saved_recipe_is_the_same_recipe(recipe_path, tmp_path):
    save_recipe(read_recipe(recipe_path), tmp_path / "copy.recipe")
    original, copy = edge.load_recipe(recipe_path), edge.load_recipe(tmp_path / "copy.recipe")
    assert copy.recipe.id == original.recipe.id
    assert copy.inspect(part("spotted", 200)) == original.inspect(part("spotted", 200))


def test_a_newer_format_asks_for_an_upgrade(recipe_path, tmp_path):
    with pytest.raises(edge.EdgeError, match=r"format 99.*upgrade"):
        edge.load_recipe(rewritten(recipe_path, tmp_path / "new.recipe", lambda head, _: head.update(format=99)))


def test_a_pickle_is_never_opened(recipe_path, tmp_path):
    pickled = rewritten(recipe_path, tmp_path / "x.recipe", lambda _, arrays: arrays.update(array0=np.array([{}])))
    with pytest.raises(edge.EdgeError, match="not a recipe"):
        edge.load_recipe(pickled)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:5000], lambda data: data.replace(b"\x3e", b"?")]
)
def test_a_damaged_file_is_refused(recipe_path, tmp_path, damage):
    (tmp_path / "bad.recipe").write_bytes(damage(recipe_path.read_bytes()))
    with pytest.raises(edge.EdgeError, match=r"bad\.recipe: is not a recipe, or is damaged"):
        edge.load_recipe(tmp_path / "bad.recipe")


def test_weights_that_are_not_numbers_are_refused(recipe_path, tmp_path):
    def spoil(head, arrays):
        arrays[head["model"]["method"]["classifier"]["bias_"]][0] = np.nan

    with pytest.raises(edge.EdgeError, match="`bias_` holds values that are not numbers"):
        edge.load_recipe(rewritten(recipe_path, tmp_path / "nan.recipe", spoil))


@pytest.mark.parametrize(
    ("name", "kind", "outcome", "score"),
    [
        ("classify-1", "good", "pass", 0.0454),
        ("classify-1", "spotted", "reject", 0.959),
        ("anomaly-1", "good", "pass", 0.998),
        ("anomaly-1", "scratched", "reject", 21.7),
    ],
)
def test_a_stored_recipe_of_each_format_still_judges_as_it_did(name, kind, outcome, score):
    verdict = edge.load_recipe(Path(__file__).parents[1] / "fixtures" / f"{name}.recipe").inspect(part(kind, 50))
    assert (verdict.outcome, verdict.score) == (outcome, pytest.approx(score, rel=0.05))
