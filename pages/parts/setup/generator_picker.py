"""Choosing generators and their settings, with what each would cost on this machine."""

from typing import Any

import streamlit as st

from engine.api.offers import GENERATORS, Setting, Value, demo, offered_generators
from engine.data.dataset import Dataset
from engine.scores.prediction import CLASSIFIERS, FOREST
from engine.study.spec import DEFAULT_GENERATORS, MOST_REPLICATES, Source, Study, parse_study
from engine.wording import in_words
from pages.parts.shell.hosting import is_demo, workspace
from pages.parts.shell.show import KEPT
from pages.parts.shell.text import literal

EPOCHS = (300, 1000, 10_000)


def chosen_seed() -> int:
    """Give the seed before its widget is drawn: the data, drawn first, depends on it."""
    return st.session_state.get("seed", 0)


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
                if st.checkbox(
                    f"**{name}** :gray-badge[{cost}]",
                    name in DEFAULT_GENERATORS,
                    key=f"use-{name}",
                    help=remedy and literal(remedy),
                    disabled=bool(remedy),
                    **KEPT,
                ):
                    ticked.append(name)
                st.caption(generator.summary)
    settings = {name: everything.settings[name] for name in ticked if name in everything.settings}
    return everything.model_copy(update={"generators": tuple(ticked), "settings": settings})


def _settings(offered: list[str]) -> dict[str, Any]:
    most = demo.MOST_REPLICATES if is_demo() else MOST_REPLICATES
    with st.container(horizontal=True):
        replicates = st.number_input(
            "Replicates", 1, most, 10, key="replicates", help="Tables drawn from each fit.", **KEPT
        )
        seed = st.number_input(
            "Seed", 0, key="seed", help="Equal seeds give equal results.", **KEPT
        )
    epochs = st.multiselect(
        "Epochs of copulagan, ctgan and tvae",
        [str(count) for count in EPOCHS if not is_demo() or count <= demo.MOST_EPOCHS],
        ["300"],
        key="epochs",
        accept_new_options=True,
        help="Pick several, or type your own: one training serves them all.",
        **KEPT,
    )
    classifiers = st.pills(
        "Classifiers beside the random forest",
        [name for name in CLASSIFIERS if name != FOREST.name],
        selection_mode="multi",
        format_func=lambda name: CLASSIFIERS[name].title,
        key="classifiers",
        **KEPT,
    )
    settings = {
        name: {setting.name: _setting(name, setting) for setting in GENERATORS[name].settings}
        for name in offered
        if not is_demo() and st.session_state.get(f"use-{name}", name in DEFAULT_GENERATORS)
    }
    return {
        "replicates": replicates,
        "seed": seed,
        "epochs": [count.replace(",", "") for count in epochs] or [EPOCHS[0]],
        "classifiers": [FOREST.name, *classifiers],
        "settings": settings,
    }


def _setting(generator: str, setting: Setting) -> Value:
    label = f"{generator}: {setting.name}"
    shared = {"key": label, "help": setting.help, **KEPT}
    if setting.choices:
        return st.selectbox(
            label, setting.choices, setting.choices.index(str(setting.default)), **shared
        )
    if setting.minimum is not None:
        default = None if setting.default is None else int(setting.default)
        return st.number_input(
            label, setting.minimum, value=default, placeholder="automatic", **shared
        )
    return st.text_input(label, str(setting.default), **shared)
