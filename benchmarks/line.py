"""The whole line on the simulated belt: `python -m benchmarks.line [PARTS]`."""

import sys

import numpy as np

from benchmarks.closed_loop import FAULTS, Loop, conveyor_config
from benchmarks.timing import print_table
from edge.capture.sim.line import SimulatedLine
from edge.config import SimConfig
from edge.demo import marked_boards
from edge.inspection.inspector import Inspector
from edge.learn.dataset import Example
from edge.learn.locate import teach_locator
from edge.learn.teach import teach_classifier

STOPS = {"stop_every_s": 15, "stop_for_s": 2}


def seed_inspector(sim, examples=160):
    return Inspector(teach_classifier([Example(*pair) for pair in SimulatedLine(sim).seed_examples(examples)]).recipe)


def faults(every_s, until_s):
    rng = np.random.default_rng(0)
    starts = np.arange(every_s, until_s, every_s) + rng.uniform(0, 1)
    return [(start, start + rng.choice([0.15, 0.6, 3]), FAULTS[at % len(FAULTS)]) for at, start in enumerate(starts)]


def closed_loops(parts):
    seeds = SimConfig(scene="seeds", parts=parts, defective_share=0.15, **STOPS)
    fewer = SimConfig(scene="seeds", parts=parts // 4, defective_share=0.15, seed=1, **STOPS)
    boards = SimConfig(scene="boards", parts=max(10, parts // 100), board_length_mm=900, **STOPS)
    sorter = seed_inspector(seeds)
    grader = Inspector(teach_locator(marked_boards(SimulatedLine(boards), range(10**6, 10**6 + 48))).recipe)
    loops = {
        "seeds": Loop(seeds, sorter, conveyor_config(12, 500)),
        "seeds, with faults": Loop(fewer, sorter, conveyor_config(12, 500), faults(7, 10**4)),
        "long boards": Loop(boards, grader, conveyor_config(1, 1400)),
    }
    scores = {name: loop.run() for name, loop in loops.items()}
    print_table(["", *scores], [[row, *(score[row] for score in scores.values())] for row in scores["seeds"]])


if __name__ == "__main__":
    closed_loops(int(sys.argv[1]) if sys.argv[1:] else 10_000)
