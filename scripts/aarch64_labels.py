"""Do recipes taught on this machine give the same verdicts on aarch64, and can aarch64 teach? Run by aarch64.sh.

python scripts/aarch64_labels.py EMULATED_PYTHON FOLDER [DATA...]
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2

from edge.capture.sim.belt import CLASSES, SimulatedBelt
from edge.config import SimConfig
from tests.parts import write_parts

KINDS = ("good", "spotted", "scratched")
MOST_SCORE_GAP = 0.02


def generate(folder: Path) -> list[Path]:
    """A data set for each task, each with train/ and test/."""
    classify, locate, anomaly = (folder / task for task in ("classify", "locate", "anomaly"))
    write_parts(classify / "train", range(12), KINDS)
    write_parts(classify / "test", range(100, 110), KINDS)
    for made in (locate / "train/images", locate / "train/masks", anomaly / "train", locate / "test", anomaly / "test"):
        made.mkdir(parents=True)
    (locate / "train/classes.txt").write_text("\n".join(CLASSES))
    mixed, clear = (SimulatedBelt(SimConfig(seed=1, defective_share=share)) for share in (0.7, 0))
    unseen = SimulatedBelt(SimConfig(seed=2, defective_share=0.5))
    for number in range(24):
        name, board = f"{number:02}.png", mixed.board(number)
        cv2.imwrite(str(locate / "train/images" / name), board.picture.read())
        cv2.imwrite(str(locate / "train/masks" / name), board.mask)
        cv2.imwrite(str(anomaly / "train" / name), clear.board(number).picture.read())
        if number < 12:
            cv2.imwrite(str(locate / "test" / name), unseen.board(number).picture.read())
            shutil.copy(locate / "test" / name, anomaly / "test")
    return [classify, locate, anomaly]


def edge(python: str, *arguments: object) -> str:
    done = subprocess.run([python, "-m", "edge", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{python} -m edge {arguments[0]} failed:\n{done.stderr}")
    return done.stdout


def inspect(python: str, recipe: Path, data: Path) -> list[dict]:
    pictures = data / "test/images" if (data / "test/images").is_dir() else data / "test"
    return list(map(json.loads, edge(python, "inspect", recipe, pictures, "--json").splitlines()))


def labels(verdict: dict) -> tuple:
    return verdict["outcome"], verdict["label"], sorted(defect["label"] for defect in verdict["defects"])


def agree(title: str, here: list[dict], there: list[dict]) -> bool:
    pairs = list(zip(here, there, strict=True))
    differing = [(ours, theirs) for ours, theirs in pairs if labels(ours) != labels(theirs)]
    gap = max(abs(ours["score"] - theirs["score"]) for ours, theirs in pairs)
    kinds = len({verdict["label"] for verdict in here})
    print(f"{title}: {len(pairs) - len(differing)} of {len(pairs)} alike, {kinds} labels, scores within {gap:.1e}")
    for ours, theirs in differing:
        print(f"  {ours['source']}: {labels(ours)} here, {labels(theirs)} there")
    return not differing and gap <= MOST_SCORE_GAP and kinds > 1  # one label for everything would prove nothing


def main(emulated: str, folder: Path, given: list[Path]) -> bool:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    results = []
    for data in given or generate(folder):
        recipe = folder / f"{data.name}.recipe"
        edge(sys.executable, "train", data / "train", "-o", recipe)
        here = inspect(sys.executable, recipe, data)
        results.append(agree(f"{data.name}, taught here", here, inspect(emulated, recipe, data)))
    if not given:
        data, recipe = folder / "classify", folder / "aarch64.recipe"
        edge(emulated, "train", data / "train", "-o", recipe)
        there = inspect(emulated, recipe, data)
        right = sum(verdict["label"] == Path(verdict["source"]).parent.name for verdict in there)
        results.append(agree("classify, taught on aarch64", inspect(sys.executable, recipe, data), there))
        print(f"  {right} of its {len(there)} labels are right")
        results.append(right >= 0.9 * len(there))
    return all(results)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    sys.exit(not main(sys.argv[1], Path(sys.argv[2]), list(map(Path, sys.argv[3:]))))
