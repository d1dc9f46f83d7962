"""Small made-up parts: a disc on a belt, clean, spotted, scratched or with a weave over it."""

import cv2
import numpy as np


def part(kind, seed, belt=(70, 60, 55), size=128):
    rng = np.random.default_rng([seed, len(kind)])
    bgr = np.full((size, size, 3), belt, np.uint8)
    centre = size // 2 + rng.integers(-4, 5, 2)
    radius = int(size * rng.uniform(0.3, 0.36))
    colour = np.array((90, 170, 210)) * rng.uniform(0.9, 1.1)
    cv2.circle(bgr, centre.tolist(), radius, colour.tolist(), -1)
    if kind == "woven":
        bgr[::4] //= 2
    for _ in range({"spotted": 7, "scratched": 4}.get(kind, 0)):
        spot = (centre + rng.uniform(-0.5, 0.5, 2) * radius).astype(int)
        if kind == "spotted":
            cv2.circle(bgr, spot.tolist(), size // 26, (30, 50, 110), -1)
        else:
            cv2.line(bgr, spot.tolist(), (2 * centre - spot).tolist(), (240, 250, 250), 1)
    return (bgr + rng.normal(0, 3, bgr.shape)).clip(0, 255).astype(np.uint8)


def write_parts(folder, seeds, kinds=("good", "spotted")):
    for kind in kinds:
        (folder / kind).mkdir(parents=True)
        for seed in seeds:
            cv2.imwrite(str(folder / kind / f"{seed:03}.png"), part(kind, seed))
    return folder
