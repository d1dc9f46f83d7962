import re
from importlib import import_module
from pathlib import Path

import pytest

from edge.config import load_config
from edge.errors import EdgeError

UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "MB": 10**6}
RULE = '[[grading.rules]]\ndefect = "any"\ngrade = "A"\n'


def test_the_manual_states_the_limits_of_the_source():
    rows = [line for line in (Path(__file__).parents[1] / "docs/limits.md").read_text().splitlines() if "| `" in line]
    assert len(rows) > 40
    for row in rows:
        number, unit, module, name = re.search(r"\| ([\d,]+) ?(\w*) \| `(.+)\.(\w+)` \|", row).groups()
        assert getattr(import_module(f"edge.{module}"), name) == int(number.replace(",", "")) * UNITS[unit], row


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * 2**18 + "\n", "^[^;]*toml: is over 256 kB[^;]*; give the TOML file of settings$"),
        ("a." * 201 + "a = 1", "over 200 dots"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("[station]\nframes = " + "9" * 5000, "not valid TOML"),
        ("[station]\nframes = 0x" + "f" * 5000, "frames is too long to show"),
        (RULE * 201, "rules are over 200"),
    ],
    ids=lambda text: text[:20],
)
def test_a_config_past_a_limit_is_refused(text, cause, tmp_path):
    (tmp_path / "edge.toml").write_text(text)
    with pytest.raises(EdgeError, match=cause):
        load_config(tmp_path / "edge.toml")
