"""Ways to damage a sound input. `FUZZ=100 pytest tests/fuzz` tries a hundred times as many, and new ones each time."""

import copy
import json
import os
import re
import time
from contextlib import contextmanager, suppress

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from edge.errors import EdgeError

_TIMES = int(os.environ.get("FUZZ", "0"))
_MOST_CPU_S = 10  # a parser that runs away takes minutes
ODD_NUMBERS = [0, -1, 1, 2, 255, 65_536, 2**31, 2**63, -(2**63) - 1, 10**30, 0.5, -0.5, 1e-300, 1e308, -1e308]
ODD_TEXTS = ["", " ", "\0", "..", "../x", "/", "é", "\ud800", "a" * 5000, "nan", "inf", "-1", "1e999", "9" * 5000, "²"]
ODD_VALUES = [*ODD_NUMBERS, *ODD_TEXTS, None, True, [], {}, [[]], [0, 0, 0, 0], [1e308] * 6, [2**62] * 4]
_ODD_BYTES = [
    *(str(each).encode(errors="surrogatepass") for each in (*ODD_NUMBERS, *ODD_TEXTS)),
    *(bytes([each]) for each in b"\n\r\t,;|\"'[]{}<>=#&*\\\xff"),
    *(b"[" * 5000, b'{"a":' * 5000, b"\xff\xff\xff\x7f", b"\xef\xbb\xbf"),
]


def tries(count):
    return settings(
        max_examples=count * (_TIMES or 1),
        derandomize=not _TIMES,
        phases=[Phase.generate],  # a few edits are a small example already
        suppress_health_check=list(HealthCheck),
    )


@contextmanager
def refused_or_read():
    """Only an EdgeError may come out, and soon."""
    began_s = time.thread_time()
    with suppress(EdgeError):
        yield
    assert time.thread_time() - began_s < _MOST_CPU_S


@st.composite
def damaged_bytes(draw, sound):
    rng, content = draw(st.randoms(use_true_random=True)), sound
    for _ in range(rng.randint(1, 3)):
        words = [each.span() for each in re.finditer(rb"[-\w.]+", content)]
        at = rng.randint(0, len(content))
        start, stop = rng.choice(words) if words and rng.random() < 0.6 else (at, at + rng.choice([0, 1, 4, 40, 10**6]))
        odd = rng.choice(_ODD_BYTES)
        new = rng.choice([odd, odd, odd, b"", content[start:stop] * 3, rng.randbytes(min(4, stop - start))])
        content = content[:start] + new + content[stop:]
    return content


def places(tree):
    """Each container in a tree of JSON, with each of its keys. Of a long list, the first few."""
    for key in list(tree) if isinstance(tree, dict) else range(min(len(tree), 4)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


@st.composite
def damaged_tree(draw, sound):
    rng, tree = draw(st.randoms(use_true_random=True)), copy.deepcopy(sound)
    owner, key = rng.choice(list(places(tree)))
    if (chance := rng.random()) < 0.1:
        del owner[key]
    else:
        alike = ODD_TEXTS if isinstance(owner[key], str) else ODD_NUMBERS
        owner[key] = copy.deepcopy(rng.choice(alike if chance < 0.7 else ODD_VALUES))
    return tree


def nested(sound):
    """In an unknown field, which a parser skips with other code than it reads a known one."""
    return json.dumps(sound).encode()[:-1] + b', "more": ' + b"[" * 12_000 + b"]" * 12_000 + b"}"


def damaged_json(sound):
    trees = damaged_tree(sound).map(lambda tree: json.dumps(tree).encode())
    return st.one_of(trees, damaged_bytes(json.dumps(sound).encode()), st.builds(lambda: nested(sound)))
