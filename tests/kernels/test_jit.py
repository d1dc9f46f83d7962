import runpy

import pytest
from numba import config

SOURCE = """
from edge.kernels.jit import kernel

@kernel
def double(value):
    return 2 * value
"""


@pytest.fixture
def load_kernel(tmp_path, monkeypatch):
    """Gives the kernel as a new process would find it, with every cache folder below `tmp_path`/cache."""
    (tmp_path / "doubling.py").write_text(SOURCE)
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda: runpy.run_path(str(tmp_path / "doubling.py"), run_name="__main__")["double"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_emptied_by_a_power_cut_heals(load_kernel, tmp_path, suffix):
    load_kernel()(1)
    (torn,) = tmp_path.rglob(f"*.{suffix}")
    torn.write_bytes(b"")
    assert load_kernel()(2) == 4
    healed = load_kernel()
    assert healed(3) == 6
    assert healed.stats.cache_hits


def test_works_where_no_cache_folder_can_be_made(load_kernel, tmp_path):
    # Files in the folders' places stop root too, which permissions would not.
    (tmp_path / "cache").touch()
    (tmp_path / "__pycache__").touch()
    double = load_kernel()
    assert double(2) == 4
    assert double.stats.cache_path is None
