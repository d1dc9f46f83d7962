"""Spectra, their principal components and Coomans' plot. Each draws a sample, so a page's size has a bound."""

import numpy as np

from edge.arrays import Array
from edge.learn.report.axes import Axes, Axis
from edge.learn.report.page import Html, row, tag
from edge.learn.spectra.evaluate import Tested, rows_of

# Okabe and Ito's colours, which the colour-blind can tell apart. More classes than these get more rows of plots.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#1c2430")
_OTHERS, _LIMIT = "#c3c9d2", "#6b7280"
_MOST_CLASSES, _MOST_PAIRS = 36, 6
_MOST_DOTS, _MOST_OTHERS, _MOST_POINTS = 120, 200, 200  # dots of one class; of the rest; points on one line
_MOST_LINES = 24  # shared among the rows of plots, besides each class's mean


def spectrum_plots(tested: Tested) -> list[Html]:
    """For every few classes a row of three plots, on the same axes: as measured, as treated, and PCA scores."""
    present = np.unique(tested.truths).tolist()
    shown = present[:_MOST_CLASSES]
    picked = np.concatenate([_sample(tested.truths == each, _MOST_DOTS) for each in shown])
    truths, spectra = tested.truths[picked], rows_of(tested.spectra, tested.rows[picked])
    with np.errstate(all="ignore"):
        treated = tested.model.treated(spectra)
    is_usable = np.isfinite(treated).all(axis=1)
    if not is_usable.any():
        return [tag("p", "None could be treated.")]
    truths, raw, treated = truths[is_usable], spectra.values[is_usable], treated[is_usable]
    scores, score_axes = _principal_components(treated)
    rows = np.array_split(np.unique(truths), -(-len(np.unique(truths)) // len(_COLOURS)))
    lines_a_class = max(1, _MOST_LINES // len(shown))
    curves = {"as measured": (spectra.wavelengths_nm, raw), "as treated": (tested.model.wavelengths_nm, treated)}

    def lines(title: str, classes: Array) -> Html:
        wavelengths_nm, values = curves[title]
        axes = Axes(Axis.around("wavelength, nm", wavelengths_nm), Axis.around(title, values))
        step = -(-len(wavelengths_nm) // _MOST_POINTS)
        x, y = wavelengths_nm[::step], values[:, ::step]
        thin, means = [], []
        for each, colour in zip(classes, _COLOURS, strict=False):
            thin += [axes.line(x, y[at], colour, 0.7, 0.4) for at in _sample(truths == each, lines_a_class)]
            means.append(axes.line(x, y[truths == each].mean(axis=0), colour, 1.8))
        return axes.plot(thin + means)

    cut = f" These are the first {len(shown)} of {len(present)} classes." if len(shown) < len(present) else ""
    blocks = [
        tag(
            "p",
            f"Up to {_MOST_DOTS} spectra of each class. A thick line is their mean, and a thin one a single spectrum. "
            f"The scores are of one PCA of all classes. Treatment: {tested.model.pretreatment}.{cut}",
        )
    ]
    for classes in rows:
        plots = [
            *(lines(title, classes) for title in curves),
            score_axes.plot(_dots(score_axes, scores, truths, classes)),
        ]
        blocks += [_legend(tested, classes, with_others=len(rows) > 1), row(plots)]
    return blocks


def coomans_plots(tested: Tested) -> list[Html]:
    """Each spectrum's distance to two classes' models, for the pairs of classes that lie nearest each other."""
    known, truths, distances = tested.distances.shape[1], tested.truths, tested.distances
    is_measured = np.isfinite(distances).all(axis=1)
    truths, distances = truths[is_measured], np.maximum(distances[is_measured], 1e-3)
    if known < 2 or not len(truths):
        return [tag("p", "It takes two classes, and spectra that could be inspected.")]
    apart = np.full((known, known), np.inf)
    for each in np.unique(truths[truths < known]):
        apart[each] = np.median(distances[truths == each], axis=0)
    firsts, seconds = np.triu_indices(known, 1)
    nearest = np.argsort(np.minimum(apart, apart.T)[firsts, seconds], kind="stable")[:_MOST_PAIRS]

    def plot(pair: Array) -> Html:
        places = distances[:, pair]
        members = places[np.isin(truths, pair)]
        low, high = members.min(initial=0.6) / 1.2, members.max(initial=2) * 1.2
        axes = Axes(*(Axis(f"distance to {tested.classes[each]}", low, high, is_log=True) for each in pair))
        ends, ones = np.array([low, high]), np.ones(2)
        limits = [axes.line(ends, ones, _LIMIT, 1.5), axes.line(ones, ends, _LIMIT, 1.5)]
        legend = _legend(tested, pair, with_others=len(members) < len(places))
        return tag("div", legend, axes.plot([*_dots(axes, places, truths, pair), *limits]), class_="plot")

    which = f" These are the {len(nearest)} closest of {len(firsts)} pairs." if len(nearest) < len(firsts) else ""
    words = (
        "A class accepts a spectrum up to the line at 1. At the bottom left both classes accept it, and at the top "
        f"right neither does. Spectra of other classes that lie further out are drawn at the rim.{which}"
    )
    if tested.model.least_odds:
        words += " This method also rules out a class that is far less likely than the best, even inside its line."
    return [tag("p", words), row(plot(np.array([firsts[at], seconds[at]])) for at in nearest)]


def _principal_components(treated: Array) -> tuple[Array, Axes]:
    from sklearn.utils.extmath import randomized_svd

    centred = treated - treated.mean(axis=0)
    left, singular, _ = randomized_svd(centred, 2, random_state=0)
    scores = np.zeros((len(treated), 2))
    scores[:, : len(singular)] = left * singular
    shares = (scores**2).sum(axis=0) / ((centred**2).sum() or 1)
    return scores, Axes(*(Axis.around(f"PC{at + 1}, {shares[at]:.1%} of the variance", scores[:, at]) for at in (0, 1)))


def _dots(axes: Axes, places: Array, truths: Array, classes: Array) -> list[Html]:
    others = axes.dots(places[_sample(~np.isin(truths, classes), _MOST_OTHERS)], _OTHERS)
    members = (places[_sample(truths == each, _MOST_DOTS)] for each in classes)
    return [others, *(axes.dots(each, colour) for each, colour in zip(members, _COLOURS, strict=False))]


def _legend(tested: Tested, classes: Array, *, with_others: bool) -> Html:
    keys = [(tested.classes[each], colour) for each, colour in zip(classes, _COLOURS, strict=False)]
    keys += [("other classes", _OTHERS)] * with_others
    return tag(
        "p", *(tag("span", tag("b", "● ", style=f"color:{colour}"), name, class_="key") for name, colour in keys)
    )


def _sample(wanted: Array, most: int) -> Array:
    rows = np.flatnonzero(wanted)
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
