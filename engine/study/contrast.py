"""A run's settings in words, and how those of two runs differ."""

from engine.scores.prediction import CLASSIFIERS
from engine.study.results import Results
from engine.study.spec import Study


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
    return found
