import random
import runpy
import subprocess
import sys

import pytest
from numba import config

from edge.kernels import compiler
from tests.notify import systemd  # noqa: F401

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


DAMAGE = {
    "emptied": lambda whole: b"",
    "truncated": lambda whole: whole[: len(whole) // 2],
    "garbage": lambda whole: random.Random(0).randbytes(len(whole)),
    "a hole in the machine code": lambda whole: whole[:400] + bytes(512) + whole[912:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_cache_damaged_by_a_power_cut_heals(load_kernel, tmp_path, damage):
    load_kernel()(1)
    (torn,) = tmp_path.rglob("*.kernel")
    torn.write_bytes(DAMAGE[damage](torn.read_bytes()))
    first, healed = load_kernel(), load_kernel()
    assert (first(2), healed(3)) == (4, 6)
    assert not first.stats.cache_hits
    assert healed.stats.cache_hits


def test_each_signature_has_its_own_code_and_an_edit_renews_it(load_kernel, tmp_path):
    load_kernel()(1)
    double = load_kernel()
    assert (double(1.25), double(2)) == (2.5, 4)
    assert len(double.stats.cache_hits) == len(double.stats.cache_misses) == 1
    (tmp_path / "doubling.py").write_text(SOURCE.replace("2 *", "30 *"))
    assert load_kernel()(2) == 60


def test_what_the_installer_compiled_serves_every_user(load_kernel, tmp_path, monkeypatch):
    load_kernel()(1)
    monkeypatch.setattr(compiler, "INSTALLED_KERNELS", (tmp_path / "cache").rename(tmp_path / "installed"))
    double = load_kernel()
    assert double(2) == 4
    assert double.stats.cache_hits


def test_systemd_is_asked_for_time_while_compiling_and_only_then(load_kernel, systemd):  # noqa: F811
    load_kernel()(1)
    said = systemd()
    assert said[:2] == ["EXTEND_TIMEOUT_USEC=600000000", "WATCHDOG_USEC=600000000"]
    assert said[-1] == "WATCHDOG_USEC=400000"
    load_kernel()(1)
    assert systemd() == []


def test_works_where_no_cache_folder_can_be_made(load_kernel, tmp_path):
    # Files in the folders' places stop root too, which permissions would not.
    (tmp_path / "cache").touch()
    (tmp_path / "__pycache__").touch()
    double = load_kernel()
    assert double(2) == 4
    assert double.stats.cache_path is None


def test_numba_is_imported_by_the_first_call_and_kernels_find_each_other(tmp_path):
    (tmp_path / "late.py").write_text("""
import sys
from edge.kernels.jit import kernel, signed, trailing_zeros

@kernel
def outer(value):
    return inner(signed(value)) + 1

@kernel
def inner(value):
    return trailing_zeros(value)

print("numba" in sys.modules, outer(8.5), "numba" in sys.modules)
""")
    assert subprocess.check_output([sys.executable, tmp_path / "late.py"], text=True) == "False 4 True\n"
