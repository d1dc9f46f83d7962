"""How pure the groups of an unlabelled pile are, and how fast a product lists: python -m benchmarks.grouping DATA"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.timing import machine, print_table
from edge.archive import Archive
from edge.capture.sim.belt import SimulatedBelt
from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig
from edge.decoding import encode
from edge.learn.annotations import read_marked
from edge.learn.dataset import Example, read_classes
from edge.learn.grouping import group_pictures
from edge.learn.grouping_regions import group_regions
from edge.messages import CLEAR, Box
from edge.nodes.display.teaching import Teaching
from edge.picture import Picture

PILE, BOARDS, DRAWS = 300, 100, 3
Board = tuple[Picture, list[tuple[str, Box]]]


def purity(groups: Sequence[Sequence[str]], share: float = 1) -> float:
    """How many of each group's first `share` carry its commonest label."""
    pairs = [(Counter(group).most_common(1)[0][0], group[: max(1, round(share * len(group)))]) for group in groups]
    return sum(first.count(label) for label, first in pairs) / sum(len(first) for _, first in pairs)


def part_figures(pile: Sequence[Example]) -> list[float]:
    started = time.process_time()
    groups = [[pile[index].label for index in group] for group in group_pictures([each.picture for each in pile])]
    one = purity([[each.label for each in pile]])
    return [len(groups), one, purity(groups), purity(groups, 0.5), time.process_time() - started]


def overlap(one: Box, other: Box) -> float:
    """As a share of the smaller."""
    sides = [min(one[a] + one[a + 2], other[a] + other[a + 2]) - max(one[a], other[a]) for a in (0, 1)]
    return max(sides[0], 0) * max(sides[1], 0) / min(one[2] * one[3], other[2] * other[3])


def board_figures(pile: Sequence[Board]) -> list[float]:
    pictures = [picture for picture, _ in pile]
    groups, plain = group_regions(pictures, None, {})
    labels, found = [], set()
    for group in groups:
        labels.append([])
        for board, box, _ in group:
            hits = sorted((overlap(box, true), name, true) for name, true in pile[board][1] if overlap(box, true) > 0.5)
            found |= {(board, true) for _, _, true in hits}
            labels[-1].append(hits[-1][1] if hits else CLEAR)
    every = [label for group in labels for label in group]
    recall = len(found) / sum(len(defects) for _, defects in pile)
    missed = sum(bool(pile[board][1]) for board in plain)
    return [len(groups), len(every), recall, every.count(CLEAR) / len(every), purity(labels), len(plain), missed]


def simulated_seeds(draw: int) -> list[Example]:
    return [Example(*each) for each in SimulatedLine(SimConfig(scene="seeds", seed=draw)).seed_examples(PILE)]


def simulated_boards(draw: int) -> list[Board]:
    boards = map(SimulatedBelt(SimConfig(seed=draw)).board, range(BOARDS))
    return [(board.picture, [(each.label, each.box) for each in board.defects]) for board in boards]


def listing_ms(pictures: int = 20_000) -> list[float]:
    with tempfile.TemporaryDirectory() as name, Archive(Path(name, "archive")) as archive:
        rows = []
        for kind in ("parts", "boards"):
            Teaching(Path(name), archive).create(kind, kind)
            (folder := Path(name, kind, "examples", "good" * (kind == "parts"))).mkdir(parents=True)
            png = encode(np.zeros((8, 8, 3), np.uint8), "png")
            for number in range(pictures):
                (file := folder / f"20260101-{number:012}-{number:016x}.png").write_bytes(png)
                if kind == "boards":
                    file.with_suffix(".json").write_text('{"shapes": [{"label": "knot", "points": [[0, 0], [5, 5]]}]}')
            teaching = Teaching(Path(name), archive)
            for _ in ("first", "after a change"):
                started = time.perf_counter()
                teaching.product(kind)
                page = teaching.examples(kind)
                rows.append(1000 * (time.perf_counter() - started))
                teaching.remove(kind, [page.items[0].id])
        return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, draws = parser.parse_args().data, range(DRAWS)

    def drawn(items: Sequence, count: int, draw: int) -> list:
        return [items[index] for index in np.random.default_rng(draw).permutation(len(items))[:count]]

    def row(name: str, figures: list[list[float]]) -> list[str]:
        return [name, *(f"{value:.3g}" for value in np.mean(figures, axis=0))]

    print(machine())
    rows = [row("simulated seeds", [part_figures(simulated_seeds(draw)) for draw in draws])]
    for name in ("coffee-beans", "potato-leaves", "steel", "wood-defects"):
        examples = read_classes(data / name / "train")
        rows.append(row(name, [part_figures(drawn(examples, PILE, draw)) for draw in draws]))
    print_table(["pile", "groups", "commonest class", "purity", "of the first halves", "CPU s"], rows)

    classes, frames = read_marked(data / "wood-boards" / "train")
    real = [
        [(f.picture, [(classes[kind - 1], box) for kind, box in f.marks().defects]) for f in drawn(frames, BOARDS, d)]
        for d in draws
    ]
    piles = {"simulated boards": map(simulated_boards, draws), "wood-boards": real}
    piles["its defective ones alone"] = [[board for board in pile if board[1]] for pile in real]
    header = ["pile", "groups", "suspects", "defects found", "no defect", "purity", "plain boards", "of them defective"]
    print_table(header, [row(name, list(map(board_figures, each))) for name, each in piles.items()])
    header = ["20,000 parts, first ms", "after a change", "20,000 boards, first ms", "after a change"]
    print_table(header, [[f"{ms:.0f}" for ms in listing_ms()]])


if __name__ == "__main__":
    main()
