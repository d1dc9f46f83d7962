"""Spectra against scikit-learn: `python -m benchmarks.spectra speed`, or `accuracy [DATA]`."""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.signal import savgol_filter
from scipy.special import softmax
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.metrics import recall_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from benchmarks.timing import machine, median_ms, print_table, use_one_core
from edge.inspection.inspector import Inspector
from edge.learn.spectra.dataset import read_labelled
from edge.learn.spectra.teach import folds, spectral_method, teach_spectra
from edge.spectra.spectrum import Spectra
from tests.synthetic_spectra import part_of, synthetic

TABLE_ROWS = 100_000
SYNTHETIC = (("plain", 50, 12), ("modes", 12, 30), ("unequal", 20, 20), ("curved", 5, 60), ("peaks", 25, 15))


def speed():
    rows = []
    for classes, each, points in ((5, 100, 100), (5, 200, 350), (20, 250, 1000)):
        labelled = synthetic("modes", classes, each, points)
        rows += [[f"{classes} x {each} x {points}", name, *timed(labelled, name)] for name in ("simca", "default")]
    header = ["Classes x spectra x points", "Method", "Teach, s", "One, ms", "100,000, s", "scipy + scikit-learn, s"]
    print_table(header, rows)


def timed(labelled, name):
    start = time.process_time()
    inspector = Inspector(teach_spectra(labelled, ["all"], spectral_method(name)).recipe)
    teaching_s = time.process_time() - start
    grid, values = labelled.spectra.wavelengths_nm, labelled.spectra.values
    table = Spectra(grid, np.resize(values, (TABLE_ROWS, len(grid))), ["row"] * TABLE_ROWS)
    peer = library_steps(inspector.recipe.model, labelled)
    one = median_ms({"one": lambda: inspector.inspect_spectrum(grid, values[0])}, 500)["one"]
    many = median_ms({"ours": lambda: inspector.inspect_spectra(table), "peer": lambda: peer(table.values)}, 1)
    return f"{teaching_s:.1f}", f"{one:.3f}", *(f"{ms / 1000:.2f}" for ms in many.values())


def library_steps(model, labelled):
    """The model's steps as library calls. They get its folded projection for free, and make no verdicts."""
    steps = model.pretreatment

    def treated(values):
        if steps.snv:
            values = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, ddof=1, keepdims=True)
        return savgol_filter(values, steps.window, steps.order, steps.derivative) if steps.window else values

    taught, labels = treated(labelled.spectra.values), np.array(labelled.labels)
    pairs = zip(model.classes, model.simca.components, strict=True)
    planes = [PCA(count).fit(taught[labels == name]) for name, count in pairs]

    def accepted(block):
        residuals = (block - plane.inverse_transform(plane.transform(block)) for plane in planes)
        return np.column_stack([np.einsum("ij,ij->i", each, each) for each in residuals]) <= model.simca.limits

    def probabilities(block):
        if not (committee := model.committee):
            return None
        points = block @ committee.projection + committee.centre_points - committee.centre @ committee.projection
        points[:, committee.divided] /= block.std(axis=1, ddof=1, keepdims=True)
        widths = [len(model.classes)] * 2 + [len(member.landmarks) for member in committee.curved]
        plain, divided, *spaces = np.split(points - committee.offsets, np.cumsum(widths)[:-1], axis=1)
        pairs = zip(spaces, committee.curved, strict=True)
        curved = sum(rbf_kernel(space, member.landmarks.T, gamma=0.5) @ member.weights for space, member in pairs)
        return softmax(plain + divided + curved, axis=1)

    def judged(block):
        return accepted(treated(block)), probabilities(block)

    return lambda values: [judged(values[start : start + 1000]) for start in range(0, len(values), 1000)]


def peer_labels(taught, labels, tested):
    """What each setting of PLS-DA and of the SVM calls the tested rows."""
    classes, calls = np.unique(labels), {}
    dummies = (labels[:, None] == classes).astype(float)
    pls = PLSRegression(min(max(30, len(classes)), len(taught) - 2), scale=False, max_iter=30).fit(taught, dummies)
    scores = pls.transform(tested)
    for count in range(1, scores.shape[1] + 1):
        fitted = scores[:, :count] @ pls.y_loadings_[:, :count].T + dummies.mean(axis=0)
        calls["PLS-DA", count] = classes[fitted.argmax(axis=1)]
    both = (np.vstack([taught, tested]) - taught.mean(axis=0)) / taught.std(axis=0)
    dots, squares = both @ both[: len(taught)].T / both.shape[1], (both**2).mean(axis=1)
    for gamma in (0, 0.01, 0.1, 1):  # 0 stands for the linear kernel
        kernel = np.exp(-gamma * (squares[:, None] + squares[: len(taught)] - 2 * dots)) if gamma else dots
        for cost in (1, 10, 100, 1000):
            svm = SVC(C=cost, kernel="precomputed", class_weight="balanced", max_iter=20_000)
            calls["SVM", gamma, cost] = svm.fit(kernel[: len(taught)], labels).predict(kernel[len(taught) :])
    return calls


def tuned_peers(taught, tested):
    """The labels of PLS-DA and of the SVM, each with the pre-treatment and settings that cross-validate best."""
    labels, best = np.array(taught.labels), {}
    fold_of_row = folds(labels, taught.groups, 3 if len(labels) > 200 else 5, seed=7)
    for steps in spectral_method().pretreatments(taught.spectra.wavelengths_nm):
        values, calls = steps.applied(taught.spectra.values), {}
        for held in (fold_of_row == fold for fold in np.unique(fold_of_row)):
            for key, called in peer_labels(values[~held], labels[~held], values[held]).items():
                calls.setdefault(key, np.empty_like(labels))[held] = called
        for key, called in calls.items():
            score = np.mean([(called[labels == name] == name).mean() for name in np.unique(labels)])
            if score > best.get(key[0], (0,))[0]:
                best[key[0]] = score, steps, key
    return [
        peer_labels(steps.applied(taught.spectra.values), labels, steps.applied(tested.spectra.values))[key]
        for _, steps, key in (best["PLS-DA"], best["SVM"])
    ]


def scored(labelled, held_out):
    columns = []
    for held in held_out:
        taught, tested = part_of(labelled, ~held), part_of(labelled, held)
        model = teach_spectra(taught).recipe.model
        probabilities, accepted = model.memberships(tested.spectra.values)
        truth, classes = np.array(tested.labels), np.array(model.classes)
        calls = classes[probabilities.argmax(axis=1)], *tuned_peers(taught, tested)
        columns.append((truth, accepted[classes == truth[:, None]], accepted.sum(axis=1) != 1, *calls))
    truth, accepted, unsure, *calls = map(np.concatenate, zip(*columns, strict=True))
    shares = [*(recall_score(truth, each, average="macro") for each in calls), accepted.mean(), unsure.mean()]
    return [f"{share:.1%}" for share in shares]


def real_rows(data):
    aspen, barley = data / "nir-aspen-poplar", data / "spectra-files/csv_tsv/auroranir_handheld_barley_sensAIfood.csv"
    tables = {
        "aspen": read_labelled(
            aspen / "PHAZIRspectra.csv", "SpeciesID", str(aspen / "refData.csv"), "PHAZIRref", ["SpeciesID", "SampleID"]
        ),
        "barley": read_labelled(barley, "Country"),
    }
    for name, table in tables.items():
        held_out = [folds(table.labels, table.groups, 5, seed) == fold for seed in range(5) for fold in range(5)]
        yield [name, *scored(table, held_out)]


def synthetic_row(kind, classes, each):
    table = synthetic(kind, classes, 3 * each, points=200, seed=100 + classes)
    return [f"{kind}, {classes} classes of {each}", *scored(table, [folds(table.labels, None, 3) > 0])]


if __name__ == "__main__":
    use_one_core()
    warnings.simplefilter("ignore")  # of the peers' iteration limits
    print(machine())
    if sys.argv[1:2] == ["accuracy"]:
        rows = real_rows(Path(sys.argv[2])) if sys.argv[2:] else (synthetic_row(*each) for each in SYNTHETIC)
        print_table(["Table", "default", "PLS-DA", "SVM", "Members accepted", "Unsure"], list(rows))
    else:
        speed()
