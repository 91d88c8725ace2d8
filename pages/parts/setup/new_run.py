"""The form that starts a comparison."""

from collections.abc import Callable

import streamlit as st

from engine.api.proposals import propose
from engine.data.dataset import Dataset
from engine.study.spec import Source
from pages.parts.review.step import own_table
from pages.parts.setup import data_picker
from pages.parts.setup.generator_picker import chosen_seed, pick_study
from pages.parts.shell import show
from pages.parts.shell.starting import demo_refuses, start
from pages.parts.shell.state import Choices


def new_run(then: Callable[[str], Choices]) -> None:
    above = st.container()
    left, right = st.columns([5, 7], gap="large")
    is_own = data_picker.KIND.get() == data_picker.OWN
    with above if is_own else left:
        chosen = _data(data_picker.pick_kind())
    if chosen is None:
        return
    source, dataset = chosen
    with left:
        data_picker.preview(dataset)
    with right:
        choices, actions = (
            st.container(),
            st.container(horizontal=True, vertical_alignment="center"),
        )
        button = actions.empty()
        settings = actions.popover("Settings", icon=":material/settings:")
        with choices:
            st.markdown("Generators", help="With the time that each would take on this machine.")
            study = pick_study(source, dataset, settings)
            is_refused = demo_refuses(lambda: propose(study, [dataset]))
        pressed = button.button(
            "Run",
            type="primary",
            icon=":material/play_arrow:",
            disabled=is_refused or not study.generators,
            width=160,
        )
        if pressed:
            with show.refusals():
                start(propose(study, [dataset]), then=then)


def _data(kind: str) -> tuple[Source, Dataset] | None:
    if kind == data_picker.OWN:
        return own_table(chosen_seed())
    is_public = kind == data_picker.PUBLIC
    source = data_picker.pick_public() if is_public else data_picker.pick_simulation()
    return None if source is None else (source, data_picker.load(source, chosen_seed()))
