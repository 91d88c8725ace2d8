"""A run's settings in words, and how those of two runs differ."""

import numpy as np

from engine.scores.prediction import CLASSIFIERS
from engine.study.results import Results
from engine.study.spec import Study

MOST_PAIRS = 3


def settings_in_words(study: Study) -> dict[str, str]:
    """Spell out the settings that a run's name may not show."""
    epochs = dict.fromkeys(f"{cell.epochs:,}" for cell in study.cells() if cell.epochs)
    settings = {
        "Replicates": str(study.replicates),
        "Seed": str(study.seed),
        "Epochs": " and ".join(epochs),
        "Classifiers": ", ".join(CLASSIFIERS[name].title for name in study.classifiers),
    }
    return {name: words for name, words in settings.items() if words}


def differences(one: Results, other: Results) -> dict[str, tuple[str, str]]:
    """Give what each run has, for each setting in which they differ."""
    first, second = (
        {
            "Data": results.schema.name,
            "Target": results.schema.target or "none",
            "Generators": ", ".join(sorted(results.study.generators)) or "none",
            **settings_in_words(results.study),
        }
        for results in (one, other)
    )
    found = {
        name: (words, second[name])
        for name, words in first.items()
        if words != second.get(name, words)
    }
    if one.dataset != other.dataset and not found.keys() & {"Data", "Target", "Seed"}:
        found["Data"] = (first["Data"], "another table of that name")
    return found | _edited_pairs(one, other)


def _edited_pairs(one: Results, other: Results) -> dict[str, tuple[str, str]]:
    """Name the correlations that were edited between two simulations, the largest change first."""
    first, second = one.source.simulation, other.source.simulation
    if not (first and second and (first.matrix or second.matrix)):
        return {}
    is_alike = (first.structure, first.features) == (second.structure, second.features)
    if not (is_alike and one.point.is_source and other.point.is_source):
        return {}
    before, after, names = first.correlations(), second.correlations(), first.feature_names
    change = np.triu(np.abs(after - before))
    pairs = sorted(zip(*np.nonzero(change >= 0.005), strict=True), key=lambda at: -change[at])
    found = {
        f"Correlation of {names[at[0]]} and {names[at[1]]}": (
            f"{before[at]:.2f}".replace("-", "−"),
            f"{after[at]:.2f}".replace("-", "−"),
        )
        for at in pairs[:MOST_PAIRS]
    }
    if rest := len(pairs[MOST_PAIRS:]):
        found["Smaller edits"] = ("none", f"{rest} more pair" + "s" * (rest > 1))
    return found
