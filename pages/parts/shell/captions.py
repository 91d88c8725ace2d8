"""How to read each kind of figure, wherever it is drawn."""

from engine.figures.bars import TRUE_MARK
from engine.study.results import Results

COLOURS = "Red pairs rise together, blue ones move apart, and faint ones are unrelated."
HEATMAPS = f"{COLOURS} The difference is synthetic minus real, on its own scale: fainter is better."
SCATTER = (
    "Small points are replicates and large ones their mean. The dashed line is what real data "
    "scores, and the grey band is the noise of its own correlations."
)
TRUE_PREDICTORS = f"{TRUE_MARK} marks the columns that really made the target."


def importance(results: Results) -> str:
    return f"{TRUE_PREDICTORS} " * bool(results.schema.true_predictors) + (
        "**Gini** is how much of the forest's splitting a predictor does; it flatters columns "
        "with many values. **Permutation** is the accuracy lost when the predictor is shuffled. "
        "Good synthetic bars equal the real ones. Whiskers are the spread over replicates or, for "
        "a single table, the standard error over trees."
    )
