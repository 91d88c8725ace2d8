"""The review step's formulas and rules: those that were found, and the user's own."""

from functools import partial

import streamlit as st

from engine.api.review import Review, Reviewed
from pages.parts.shell import fields
from pages.parts.shell.state import Held
from pages.parts.shell.text import literal

EXAMPLES = """\
map = (sbp + 2 * dbp) / 3
if sex = "M" then [pregnancy test] is missing"""
HELP = """\
- `column = …` is a formula, and the column is computed. Anything else is a rule, and an export
  has no row that breaks it.
- Put a name with spaces in `[square brackets]`, and a label or a date in `"quotes"`.
- `+ - * / ^`, `= != < <= > >=`, `and`, `or`, `not`, `in (…)`, `is missing`, `is filled`,
  `if … then … else …`
- `round`, `floor`, `min`, `max`, `abs`, `sqrt`, `log`, and `years(birth, visit)`. One date minus
  another gives days."""


def rules_editor(review: Review, found: Reviewed) -> None:
    """Draw it even without a dataset, so that a refused rule can be taken back."""
    choices = review.choices
    formulas = [f for f in found.schema.formulas if not f.is_stated] if found.schema else []
    count = len(formulas) + len(choices.rules)
    with st.expander(f"Formulas and rules ({count})", bool(count or choices.not_computed)):
        left, right = st.columns(2)
        with left:
            st.caption(
                "These columns follow from others, and are computed again in every synthetic row. "
                "Untick one to have it modelled instead."
                if formulas or choices.not_computed
                else "No column was found to follow from others."
            )
            labels = {name: f"{name} is not computed." for name in choices.not_computed}
            for formula in formulas:
                before = labels.get(formula.column)
                labels[formula.column] = "; ".join(filter(None, (before, formula.sentence)))
            for name in sorted(labels):
                is_on, change = name not in choices.not_computed, partial(_compute, review, name)
                fields.tick(literal(labels[name]), Held(f"table_computed_{name}", is_on, change))
        with right:
            fields.text(
                "Your own, one a line",
                Held("table_rules", "\n".join(choices.rules), partial(_state, review)),
                kind=st.text_area,
                placeholder=EXAMPLES,
                help=HELP,
            )


def _compute(review: Review, name: str, is_on: bool) -> None:
    others = tuple(other for other in review.choices.not_computed if other != name)
    review.choose(not_computed=others if is_on else (*others, name))


def _state(review: Review, text: str) -> None:
    review.choose(rules=tuple(filter(None, map(str.strip, text.splitlines()))))
