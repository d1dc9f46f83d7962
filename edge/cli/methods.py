"""`edge methods`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from edge.cli.printing import say

if TYPE_CHECKING:
    from edge.inspection.method import Method
    from edge.inspection.setting import Setting
    from edge.steps import Step

_FOR_SPECTRA = {
    "default": "Pre-treatment and model are chosen by cross-validation.",
    "simca": "The paper's: a PCA model for each class, and an F-test on its residuals.",
}


@click.command()
@click.argument("name", required=False)
def methods(name: str | None) -> None:
    """List the methods, their steps and every setting with its default; with NAME, that method's settings."""
    from edge.inspection.method import Method
    from edge.inspection.methods import METHODS, named_method
    from edge.inspection.setting import Setting
    from edge.learn.spectra.method import SPECTRAL_METHODS
    from edge.models import CLASSIFIERS
    from edge.vision.features import FEATURE_SETS
    from edge.vision.segmenters import SEGMENTERS

    if name is not None:
        if name in METHODS or name not in SPECTRAL_METHODS:
            say(f"{name}: {_pipeline(named_method(name))}")
            _list(named_method(name).settings(), "  ")
        if name in SPECTRAL_METHODS:
            say(f"{name}, for spectra: {_FOR_SPECTRA[name]}")
            _list(_spectral_settings(name), "  ")
        return
    say("Methods (--method): segmenter > features > classifier, and the settings that are not the defaults below")
    for method in METHODS.values():
        say(f"  {method.name:<22}{_pipeline(method)}")
        if changed := [f"{each.key}={each.text}" for each in method.settings() if not each.is_default]:
            say(f"  {'':<22}  {' '.join(changed)}")
    click.echo("\nSettings of every method (--set KEY=VALUE)")
    _list(Setting.all_of(Method(name="", segment=method.segment, features=(), classifier=method.classifier)), "  ")
    tables = {
        "Segmenters (--segment)": SEGMENTERS,
        "Feature sets (--features)": FEATURE_SETS,
        "Classifiers (--classifier)": CLASSIFIERS,
    }
    for title, table in tables.items():
        click.echo(f"\n{title}")
        for step in (kind() for kind in table.values()):
            say(f"  {step.name}: {_summary(step)}")
            _list(Setting.all_of(step), "    ")
    click.echo("\nMethods for spectra (--method)")
    for each in SPECTRAL_METHODS:
        say(f"  {each}: {_FOR_SPECTRA[each]}")
        _list(_spectral_settings(each), "    ")


def _spectral_settings(name: str) -> list["Setting"]:
    from edge.inspection.setting import Setting
    from edge.learn.spectra.method import SPECTRAL_METHODS

    return [each for each in Setting.all_of(SPECTRAL_METHODS[name]) if name == "simca" or each.key != "least_gain"]


def _pipeline(method: "Method") -> str:
    return f"{method.segment.name} > {','.join(each.name for each in method.features)} > {method.classifier.name}"


def _summary(step: "Step") -> str:
    return (type(step).__doc__ or "").partition("\n")[0]


def _list(settings: Sequence["Setting"], indent: str) -> None:
    for setting in settings:
        say(f"{f'{indent}{setting.key}={setting.text}':<42}  {setting.allowed}")
