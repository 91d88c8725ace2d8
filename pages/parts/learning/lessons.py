"""Short lessons. Each link opens a view that needs no training."""

from dataclasses import dataclass
from urllib.parse import urlencode

import streamlit as st

from pages.parts.learning import arms


@dataclass(frozen=True)
class Lesson:
    question: str
    prediction: str
    page: str
    view: dict[str, str]
    notice: str


LESSONS = (
    Lesson(
        "Can every column be right, and the table wrong?",
        "`independent` copies each column's distribution exactly, and draws the columns apart. "
        "What F1 will a model trained on it reach on real rows?",
        "paper",
        {"view": "Figures", "figure": "5. Scores at 5,000 rows"},
        "Find its grey point: far to the right, and near 0.5, a coin toss. Histograms alone would "
        "have passed it. What a model needs is in the relationships between columns.",
    ),
    Lesson(
        "Why do neural networks fail on small tables?",
        "An epoch is one pass over the rows, in batches of 500. How many times do the weights "
        "change in 300 epochs on 500 rows? And on 10,000 rows?",
        "paper",
        {"view": "Figures", "figure": "4. Scores at 500 rows"},
        "300 times, against 6,000. Follow ctgan from its circle (300 epochs) to its diamond "
        "(10,000), then open figure 6 and look for its circle there.",
    ),
    Lesson(
        "Is every lost correlation equally harmful?",
        "One table has all its correlations with the outcome weakened by a third. Another is just "
        "as far from the truth, but with their proportions changed. Which trains the better model?",
        "what_if",
        {"view": "Distort a table by hand", "table": "strong", "shrink": "35"},
        "Note the distance and F1: shrinking has cost almost nothing. Put the first slider back, "
        "and move the second to 50, for about the same distance. F1 falls by a quarter, and a "
        "false predictor leads the importances. Then choose the alternating structure, whose "
        "correlations with the outcome start weak. Compare the first slider alone at 35 with the "
        "second alone at 25: about the same distance, and about the same F1.",
    ),
    Lesson(
        "Would synthetic data lead you to the same predictors?",
        "Only X1 to X4 make the outcome. After ctgan has learnt 10,000 rows, will a forest still "
        "rank those four first, and in the same order?",
        "paper",
        {"view": "Figures", "figure": "12. Importances from ctgan"},
        "X2 stays first. But X3, second on the real rows, drops behind X8, which plays no part in "
        "the outcome. Gini gives every column something, even on the real rows. Then open figure "
        "11, where synthpop keeps the order.",
    ),
    Lesson(
        "Can a table predict well, and conclude wrongly?",
        "In a trial, the treatment lowers the hazard of death by 30%. A table has every patient "
        "in the wrong arm. How much worse does a model trained on it rank real patients' risk?",
        "what_if",
        {"view": arms.TITLE, "swapped": "100"},
        "The C-index falls by a few hundredths: age, stage and the marker say more about who dies "
        "than the arm does. Yet the hazard ratio now says clearly that the treatment harms. At "
        "50% the effect is gone, and prediction is hardly worse than with the real rows. So "
        "judge a table by the analysis that you will publish.",
    ),
)


def lessons() -> None:
    with st.grid(2, min_column_width=380):
        for number, lesson in enumerate(LESSONS, 1):
            # A card would cut its title short on a phone.
            with st.container(border=True, height="stretch"):
                st.markdown(f"**{number}\\. {lesson.question}**")
                st.markdown(f"**Predict.** {lesson.prediction}")
                # In a tab of its own, so that the lesson stays at hand.
                address = f"{lesson.page}?{urlencode(lesson.view)}"
                st.link_button(f"Open lesson {number}", address, icon=":material/open_in_new:")
                st.expander("What to notice", type="compact").markdown(lesson.notice)
