"""Calibration on rendered targets with known optics: python -m benchmarks.calibration [DRAWS]."""

import sys
import time

import numpy as np

from benchmarks.timing import machine, print_table, use_one_core
from edge.calibrate.survey import Survey
from edge.errors import EdgeError
from tests.rendered import Optics, length_error, unevenness

USUAL = Optics()
CORNERS = [{"at_mm": (x, y), "turn_deg": x / 20} for x in (-125, 125) for y in (-95, 95)]
CASES = {
    "4160x3120": (USUAL.but(size=(4160, 3120), blur_px=2), [{}]),
    "1024x768": (USUAL, [{}]),
    "640x480": (USUAL.but(size=(640, 480)), [{}]),
    "4160x3120, a wavy lens": (USUAL.but(size=(4160, 3120), blur_px=2, distortion=(0.02, -0.15, 0, 0, 0.2)), [{}]),
    "1600x1200, a view of 450 mm, four placements": (USUAL.but(size=(1600, 1200), view_mm=450), CORNERS),
    **{f"1024x768, a bulge of {mm} mm": (USUAL, [{"bulge_mm": mm}]) for mm in (0.5, 1, 2)},
}


def measured(optics, placements):
    """The worst error of length, the worst of white and the seconds taken; None if refused."""
    pictures = [optics.picture(seed=seed, **each) for seed, each in enumerate(placements)]
    survey, start = Survey((12, 12)), time.process_time()
    try:
        for number, picture in enumerate(pictures):
            survey.add(str(number), picture)
        profile = survey.findings().profile
    except EdgeError:
        return None
    taken_s = time.process_time() - start
    return length_error(profile.lens, optics), unevenness(profile.gains, optics), taken_s


def drawn(seed):
    random = np.random.default_rng([7, seed])
    k1 = random.uniform(-0.25, 0.08)
    optics = Optics(
        size=((640, 480), (1280, 720), (1280, 960))[seed % 3],
        view_mm=random.uniform(100, 280),
        distortion=(k1, -k1 * random.uniform(0, 0.4), *random.normal(0, 0.001, 2), 0),
        tilt_deg=tuple(random.uniform(-6, 6, 2)),
        falloff=("cos4", "parabola")[seed % 2],
        blur_px=random.uniform(0.6, 1),
    )
    return measured(optics, [{"at_mm": random.uniform(-6, 6, 2), "turn_deg": random.uniform(-4, 4)}])


def main(draws=120):
    use_one_core()
    print(machine())
    results = {name: measured(*case) for name, case in CASES.items()}
    kept = np.array([result for seed in range(int(draws)) if (result := drawn(seed))])
    results[f"worst of the {len(kept)} in {draws} random set-ups that one placement covered"] = kept.max(axis=0)
    print(f"{(kept[:, 0] <= 0.005).sum()} of those {len(kept)} are within 0.5%; median {np.median(kept[:, 0]):.2%}")
    print_table(
        ["picture", "length", "white", "CPU s"],
        [
            [name, "refused", "", ""] if got is None else [name, f"{got[0]:.2%}", f"{got[1]:.1%}", f"{got[2]:.1f}"]
            for name, got in results.items()
        ],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
