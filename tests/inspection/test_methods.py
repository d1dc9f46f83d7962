import re

import numpy as np
import pytest
from msgspec import structs

import edge
from edge.errors import WrongCallError
from edge.inspection.inspector import Inspector
from edge.inspection.methods import METHODS, configured, with_setting
from edge.inspection.recipe import save_recipe
from edge.learn.dataset import read_classes
from edge.learn.teach import teach_classifier
from edge.picture import Picture
from tests.parts import part


def test_steps_and_settings_are_changed():
    settings = ["cluster=2", "kmeans.k=3", "knn.k=5", "angles=0, 90", "side=400", "averaged=yes"]
    method = configured("shape-glcm", features=["glcm-stats,hsv"], settings=settings)
    texture, colour = method.features
    assert (method.side, method.segment.k, method.segment.cluster, method.classifier.k) == (400, 3, 2, 5)
    assert (texture.angles, texture.averaged, colour.name) == ((0, 90), True, "hsv")
    assert texture.levels == 8  # the method's own, not the step's default


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_every_setting_takes_what_is_shown_for_it(method):
    for setting in method.settings():
        assert repr(with_setting(method, setting.key, setting.text)) == repr(method)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("gabbor", {}, "there is no method 'gabbor'; choose from default, "),
        ("hsv", {"segment": "otsu"}, "there is no segmenter 'otsu'; choose from none, "),
        ("shape-glcm", {"settings": ["k=3"]}, "'k' is in several steps; choose from kmeans.k, knn.k"),
        ("shape-glcm", {"settings": ["templates_=3"]}, "is no setting of this method; choose from side, "),
        ("shape-glcm", {"settings": ["knn.k=0"]}, "knn.k is '0'; give a whole number from 1 to 99"),
        ("shape-glcm", {"settings": ["cluster=2"]}, "kmeans: cluster is 2; give 0 to 1"),
        ("raw-glcm", {"settings": ["angles=0,0"]}, "none twice, each one of 0, 45, 90, 135"),
        ("raw-glcm", {"settings": ["levels"]}, "--set levels has no value"),
        ("default", {"settings": ["gamma=inf"]}, "discriminant.gamma is 'inf'; give a number over 0"),
        ("gabor-covariance", {"features": ["hsv"]}, "or --set knn.metric=euclidean"),
        ("gabor-covariance", {"settings": ["svd=4"]}, "knn: the Förstner metric needs whole matrices"),
    ],
)
def test_a_wrong_call_says_what_is_valid(name, changes, message):
    with pytest.raises(WrongCallError, match=re.escape(message)):
        configured(name, **changes)


@pytest.mark.parametrize(
    "call",
    [
        ("gabor-covariance", "belt", ["edge-covariance"], None, []),
        ("gabor-covariance", None, ["glcm-covariance"], "verification", ["metric=forstner"]),
        ("gabor-covariance", None, ["hsv,gabor-covariance"], "discriminant", []),
        ("histogram", "kmeans", ["histogram", "grey-moments"], "net", ["histogram.rings=3", "bins=4", "white=yes"]),
        ("hsv", "threshold", [], "knn", ["k=5", "select=entropy", "svd=3", "variations=2"]),
    ],
)
def test_steps_combine_and_survive_saving(call, woven_folder, tmp_path):
    recipe = teach_classifier(read_classes(woven_folder), ["all"], configured(*call)).recipe
    save_recipe(recipe, tmp_path / "recipe")
    opened = edge.load_recipe(tmp_path / "recipe")
    opened.warm_up()
    parts = [(kind, part(kind, seed)) for kind in ("good", "woven") for seed in range(200, 205)]
    assert np.mean([opened.inspect(bgr).label == kind for kind, bgr in parts]) >= 0.8
    assert opened.inspect(parts[0][1]) == Inspector(recipe).inspect(parts[0][1])


def test_a_part_that_no_template_accepts_is_unsure(woven_folder):
    model = teach_classifier(read_classes(woven_folder), ["all"], METHODS["verification"]).recipe.model
    model = structs.replace(model, likenesses=tuple(structs.replace(each, limit=np.inf) for each in model.likenesses))
    stranger = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    assert model.judge(Picture.from_bgr(part("good", 0))).outcome == "pass"
    assert model.judge(Picture.from_bgr(stranger)).reason.startswith("not like anything taught")
