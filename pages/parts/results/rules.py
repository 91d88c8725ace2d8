"""The rules that every real row obeys: who breaks them, and which an export must keep."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from engine.api.comparison import Comparison
from engine.scores.rules import RULES
from engine.study.results import CellResult
from pages.parts.shell.state import Slot, screen


def waived_rules(view: Comparison) -> tuple[str, ...]:
    return _waived(view).get(())


def _waived(view: Comparison) -> Slot:
    return Slot("waived", view.results.dataset)


def rules_editor(view: Comparison, cells: Sequence[CellResult]) -> None:
    if not view.results.real.of(RULES):
        st.info("The rules are still being looked for.")
        return
    rules = view.results.rules
    if not rules:
        st.info(
            "No rule was found that every real row obeys and that is too strong to be chance, such "
            "as a discharge never before admission. So no synthetic row counts as impossible."
        )
        return
    st.caption(
        "Real rows obey these rules. Beside each is the share of a generator's rows that break "
        "it. An export replaces such rows: untick a rule that need not hold. A formula is still "
        "computed, unless you untick it when you review the table."
    )
    rates = {
        result.label: [np.mean([s.rates[rule.key] for s in found]) for rule in rules]
        for result in cells
        if (found := result.of(RULES))
    }
    # The editor reports changes to its starting point, which must stay put while it is on screen.
    editor = screen().unbound("rules", view.results.dataset, waived_rules(view))
    kept = [rule.key not in editor.first for rule in rules]
    edited = st.data_editor(
        pd.DataFrame({"Keep": kept, "Rule": [rule.sentence for rule in rules], **rates}),
        column_config={name: st.column_config.NumberColumn(format="percent") for name in rates},
        disabled=["Rule", *rates],
        hide_index=True,
        key=editor.key,
    )
    waived = tuple(rule.key for rule, keep in zip(rules, edited["Keep"], strict=True) if not keep)
    _waived(view).put(waived)
