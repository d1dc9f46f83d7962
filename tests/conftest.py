import os
from importlib.metadata import version
from pathlib import Path

# Checked kernels get a cache of their own, so that they never stand in for the fast ones.
# NUMBA_BOUNDSCHECK=0 tests the fast ones. numba's cache does not tell one numpy from another.
if os.environ.setdefault("NUMBA_BOUNDSCHECK", "1") == "1":
    os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parent / "__pycache__" / f"numba-{version('numpy')}")

import pytest
from click.testing import CliRunner
from hypothesis import settings

from edge.cli import main
from edge.inspection.recipe import save_recipe
from edge.learn.dataset import read_classes
from edge.learn.teach import teach_classifier
from tests.parts import write_parts

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def teaching_folder(tmp_path_factory):
    return write_parts(tmp_path_factory.mktemp("teaching"), range(24))


@pytest.fixture(scope="session")
def woven_folder(tmp_path_factory):
    """Two classes that differ enough for any method."""
    return write_parts(tmp_path_factory.mktemp("woven"), range(16), ("good", "woven"))


@pytest.fixture(scope="session")
def parts_folder(tmp_path_factory):
    """Parts that the recipe has not seen."""
    return write_parts(tmp_path_factory.mktemp("parts"), range(100, 106))


@pytest.fixture(scope="session")
def recipe_path(teaching_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "discs.recipe"
    save_recipe(teach_classifier(read_classes(teaching_folder)).recipe, path)
    return path


@pytest.fixture(scope="session")
def edge_command():
    """Runs `edge` in this process; an exception that would show a traceback fails the test."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
