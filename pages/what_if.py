"""What if: what changes if I change this?"""

from pages.parts.learning import arms
from pages.parts.learning.mechanism import mechanism
from pages.parts.learning.other_cohort import other_cohort
from pages.parts.learning.rerunning import rerun_with_edits
from pages.parts.learning.side_by_side import PAIR, side_by_side
from pages.parts.learning.sweeping import sweep_curves, sweep_form
from pages.parts.shell import fields, show
from pages.parts.shell.view import open_view

HANDS_ON = "Distort a table by hand"
NO_RUN = f"This starts from a comparison, and you have none yet. **{HANDS_ON}** needs none."

show.heading("What if", "What changes if I change this?")
sweep, cohort, edit, pair, hands_on, swap = fields.tabs(
    "Vary one thing", "Change the cohort", "Edit a correlation", PAIR, HANDS_ON, arms.TITLE
)
if sweep.open:
    with sweep:
        view = open_view(otherwise=NO_RUN)
        with show.refusals():
            sweep_form(view)
        sweep_curves(view)
if cohort.open:
    with cohort:
        other_cohort(open_view(otherwise=NO_RUN))
if edit.open:
    with edit, show.refusals():
        rerun_with_edits(open_view(otherwise=NO_RUN))
if pair.open:
    with pair:
        side_by_side()
if hands_on.open:
    with hands_on:
        mechanism()
if swap.open:
    with swap:
        arms.swap_arms()
