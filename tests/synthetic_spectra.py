"""Made-up near-infrared spectra: bands of varying strength, with scatter, a baseline and noise."""

import numpy as np

from edge.spectra.spectrum import Labelled, Spectra

KINDS = ("plain", "modes", "unequal", "curved", "peaks")
BANDS = 14


def synthetic(kind="plain", classes=4, each=30, points=150, seed=0, apart=1.0):
    """`modes`: three clusters a class. `unequal`: own sizes and covariances. `curved`: a class lies along a curve.

    `peaks`: classes differ only in faint, narrow peaks.
    """
    rng, along = np.random.default_rng(seed), np.linspace(0, 1, points)
    bands = np.exp(-0.5 * ((along - rng.random((BANDS, 1))) / rng.uniform(0.015, 0.08, (BANDS, 1))) ** 2)
    labels = np.repeat(np.arange(classes), rng.integers(each // 3, 2 * each, classes) if kind == "unequal" else each)
    count = len(labels)
    means, jitter = rng.normal(0, 0.05 * apart, (classes, BANDS))[labels], rng.normal(size=(count, BANDS))
    strengths, peaks = means + 0.04 * jitter, 0
    if kind == "modes":
        strengths = rng.normal(0, 0.055, (classes, 3, BANDS))[labels, rng.integers(0, 3, count)] + 0.03 * jitter
    elif kind == "unequal":
        own = np.einsum("nij,nj->ni", rng.normal(0, 0.03, (classes, BANDS, 3))[labels], rng.normal(size=(count, 3)))
        strengths = 0.7 * means + own + 0.015 * jitter
    elif kind == "curved":
        angles = rng.uniform(-2, 2, (count, 1)) * rng.uniform(1, 2, BANDS)
        strengths = 0.5 * means + 0.1 * np.sin(angles + rng.normal(0, 0.5, (classes, BANDS))[labels]) + 0.025 * jitter
    elif kind == "peaks":
        strengths = 0.05 * jitter
        peaks = 0.012 * np.exp(-0.5 * ((along - rng.random((classes, 3, 1))) / 0.012) ** 2).sum(axis=1)[labels]
    values = ((0.5 + strengths) @ bands + 0.3 + peaks) * rng.lognormal(0, 0.15, (count, 1))
    values += rng.normal(0, 0.08, (count, 3)) @ np.vander(along, 3).T + rng.normal(0, 0.006, values.shape)
    spectra = Spectra(1000 + 800 * along, values, [f"row {row}" for row in range(count)])
    return Labelled(spectra, [f"c{label:02}" for label in labels], None, [])


def part_of(labelled, which):
    """The rows of a mask."""
    spectra, rows = labelled.spectra, np.flatnonzero(which)
    part = Spectra(spectra.wavelengths_nm, spectra.values[rows], [spectra.sources[row] for row in rows])
    groups = None if labelled.groups is None else labelled.groups[rows]
    return Labelled(part, [labelled.labels[row] for row in rows], groups, [])
