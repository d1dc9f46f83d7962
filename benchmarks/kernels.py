"""Time the kernels against the libraries, on one core: python -m benchmarks.kernels DATA [--accuracy]

Exits with 1 if a target is missed. --accuracy leaves the times out.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from skimage.color import rgb2lab
from sklearn.cluster import KMeans

from benchmarks.timing import machine, median_ms, print_table, tiled_frame, use_one_core
from edge.arrays import Array
from edge.bench.kernel_peers import FOUR_DIRECTIONS, glcm_peers, kmeans_peers, reduce_by_opencv, region_peers
from edge.files import pictures_in
from edge.kernels.glcm import glcm
from edge.kernels.kmeans import kmeans
from edge.kernels.reduce import reduce
from edge.kernels.regions import largest_region
from tests.naive import inertia

MOST_EXCESS_INERTIA = 0.01


class Race(NamedTuple):
    name: str
    target: float | None  # how many times as fast as the fastest peer
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]]


def size_of(picture: Array) -> str:
    return f"{picture.shape[1]}x{picture.shape[0]}"


def reduce_races(frame: Array) -> Iterator[Race]:
    yield Race("reduce 5x, against reading the frame", None, partial(reduce, frame, 5), {"max": frame.max})
    for picture, factors in ((frame, (5, 13, 26)), (frame[:396, :396].copy(), (2, 3, 4))):
        for factor in factors:
            peers = {"OpenCV": partial(reduce_by_opencv, picture, factor)}
            target = None if factor == 2 else 1  # at 2x ours is OpenCV
            yield Race(f"reduce {factor}x, {size_of(picture)}", target, partial(reduce, picture, factor), peers)


def glcm_races(frame: Array) -> Iterator[Race]:
    large = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    targets = {8: 4, 16: 4, 32: 2}
    for gray, cases in ((large, targets), (reduce(large, 5), targets), (large[400:500, 900:1000].copy(), {8: None})):
        for levels, target in cases.items():
            ours = partial(glcm, gray, levels, FOUR_DIRECTIONS)
            yield Race(f"glcm, {levels} levels, {size_of(gray)}", target, ours, glcm_peers(gray, levels))


def kmeans_races(bgr: Array) -> Iterator[Race]:
    yield Race(f"kmeans, k = 3, {size_of(bgr)}", 20, partial(kmeans, bgr, 3), kmeans_peers(bgr, 3))


def region_races(bgr: Array) -> Iterator[Race]:
    for name, mask in (("k-means mask", kmeans(bgr, 2, channels="ab")[0] == 0), ("grain mask", kmeans(bgr, 4)[0] == 2)):
        peers = region_peers(mask)
        yield Race(f"largest_region, {name}, {size_of(mask)}", 1, partial(largest_region, mask), peers)


def run_races(frame: Array) -> bool:
    small, rows, all_met = reduce(frame, 5), [], True
    for race in (*reduce_races(frame), *glcm_races(frame), *kmeans_races(small), *region_races(small)):
        times = median_ms({"ours": race.ours, **race.peers})
        ours = times.pop("ours")
        ratio = min(times.values()) / ours
        met = race.target is None or ratio >= race.target
        all_met &= met
        peers = ", ".join(f"{name} {ms:.3g}" for name, ms in times.items())
        target = f"{race.target}x{'' if met else ' MISSED'}" if race.target else ""
        rows.append((race.name, f"{ours:.3g}", peers, f"{ratio:.1f}x", target))
    print_table(("kernel", "ms", "peers, ms", "ratio", "target"), rows)
    return all_met


def excess_inertia(bgr: Array, k: int, channels: str) -> float:
    """Ours over scikit-learn's best of ten, less 1, on every pixel's exact L*a*b*."""
    points = rgb2lab(bgr[..., ::-1]).reshape(-1, 3)[:, [name in channels for name in "lab"]]
    best = KMeans(k, n_init=10, random_state=0).fit(points).inertia_
    return inertia(points, kmeans(bgr, k, channels=channels)[0].ravel()) / best - 1


def compare_inertia(data: Path, frame: Array) -> bool:
    pictures = [reduce(frame, 10)]
    for folder in ("wood-boards/train/images", "wood-defects/train", "potato-leaves/train", "coffee-beans/train"):
        paths = pictures_in(data / folder)
        pictures += [cv2.imread(path) for path in paths[:: len(paths) // 4][:4]]
    kinds = {
        "colour": pictures,
        "grey": [bgr[..., [1, 1, 1]] for bgr in pictures],
        "an eighth of the contrast": [bgr // 8 + 100 for bgr in pictures],
    }
    rows, worst = [], 0.0
    for kind, group in kinds.items():
        for k, channels in ((2, "l" if kind == "grey" else "ab"), (3, "lab"), (5, "lab")):
            excess = [excess_inertia(bgr, k, channels) for bgr in group]
            worst = max(worst, *excess)
            rows.append((f"{len(group)}, {kind}", k, channels, f"{np.mean(excess):+.2%}", f"{max(excess):+.2%}"))
    print_table(("pictures", "k", "channels", "mean excess inertia", f"worst (target {MOST_EXCESS_INERTIA:.0%})"), rows)
    return worst <= MOST_EXCESS_INERTIA


def main(data: Path, timed: bool) -> int:
    use_one_core()
    frame = tiled_frame(data)
    print(machine())
    fast, close = not timed or run_races(frame), compare_inertia(data, frame)
    return 0 if fast and close else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), "--accuracy" not in sys.argv) if sys.argv[1:] else __doc__)
