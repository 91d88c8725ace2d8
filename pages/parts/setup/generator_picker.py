"""Choosing generators and their settings, with what each would cost on this machine."""

from typing import Any

import streamlit as st

from engine.api.offers import GENERATORS, Setting, Value, demo, offered_generators
from engine.data.dataset import Dataset
from engine.scores.prediction import CLASSIFIERS, FOREST
from engine.study.spec import DEFAULT_GENERATORS, MOST_REPLICATES, Source, Study, parse_study
from engine.wording import in_words
from pages.parts.shell import fields
from pages.parts.shell.hosting import is_demo, workspace
from pages.parts.shell.state import Slot
from pages.parts.shell.text import literal
from pages.parts.shell.typed import Numbers

MOST_EPOCHS = 100_000
SEED, SEEDS = Slot("seed"), Numbers(0, 10**9)


def chosen_seed() -> int:
    """Give the seed before its widget is drawn: the data, drawn first, depends on it."""
    return SEEDS.one_or(SEED.get("0"), 0)


def pick_study(source: Source, dataset: Dataset, settings_place: Any) -> Study:
    """Draw the generators here, and the other choices in `settings_place`."""
    offered = offered_generators(is_demo=is_demo())
    with settings_place:
        everything = parse_study(
            {"datasets": [source], "generators": offered, **_settings(offered)}
        )
    seconds = workspace().generator_seconds(everything, dataset)
    ticked = []
    with st.grid(2, gap=("xsmall", "medium"), min_column_width=200):
        for name in offered:
            generator, remedy = GENERATORS[name], GENERATORS[name].remedy()
            cost = "not installed" if remedy else in_words(seconds[name])
            with st.container(gap=None):
                if fields.tick(
                    f"**{name}** :gray-badge[{cost}]",
                    _use(name),
                    name in DEFAULT_GENERATORS,
                    help=remedy and literal(remedy),
                    disabled=bool(remedy),
                ):
                    ticked.append(name)
                st.caption(generator.summary)
    settings = {name: everything.settings[name] for name in ticked if name in everything.settings}
    return everything.model_copy(update={"generators": tuple(ticked), "settings": settings})


def _use(generator: str) -> Slot:
    return Slot(f"use-{generator}")


def _settings(offered: list[str]) -> dict[str, Any]:
    most = demo.MOST_REPLICATES if is_demo() else MOST_REPLICATES
    with st.container(horizontal=True):
        replicates = fields.number(
            "Replicates",
            Slot("replicates"),
            10,
            Numbers(1, most),
            help="Tables drawn from each fit.",
        )
        seed = fields.number("Seed", SEED, 0, SEEDS, help="Equal seeds give equal results.")
    epochs = fields.numbers(
        "Epochs of copulagan, ctgan and tvae",
        Slot("epochs"),
        [300],
        Numbers(1, demo.MOST_EPOCHS if is_demo() else MOST_EPOCHS),
        help="Give one or several, such as 300 1000 10000: one training serves them all.",
    )
    classifiers = fields.several(
        "Classifiers beside the random forest",
        [name for name in CLASSIFIERS if name != FOREST.name],
        Slot("classifiers"),
        titles=lambda name: CLASSIFIERS[name].title,
        kind=st.pills,
        selection_mode="multi",
    )
    settings = {
        name: {setting.name: _setting(name, setting) for setting in GENERATORS[name].settings}
        for name in offered
        if not is_demo() and _use(name).get(name in DEFAULT_GENERATORS)
    }
    return {
        "replicates": replicates,
        "seed": seed,
        "epochs": epochs,
        "classifiers": [FOREST.name, *classifiers],
        "settings": settings,
    }


def _setting(generator: str, setting: Setting) -> Value:
    label = f"{generator}: {setting.name}"
    slot, usual = Slot(label), setting.default
    if setting.choices:
        return fields.select(label, setting.choices, slot, str(usual), help=setting.help)
    if setting.minimum is not None:
        blank = "automatic" if usual is None else None
        allowed = Numbers(setting.minimum)
        return fields.number(label, slot, usual, allowed, help=setting.help, placeholder=blank)
    return fields.text(label, slot, str(usual), help=setting.help)
