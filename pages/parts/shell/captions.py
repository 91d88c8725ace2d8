"""How to read each kind of figure, wherever it is drawn."""

from engine.figures.bars import TRUE_MARK, importance_words
from engine.study.results import Results

COLOURS = "Red pairs rise together, blue ones move apart, and faint ones are unrelated."
HEATMAPS = f"{COLOURS} The difference is synthetic minus real, on its own scale: fainter is better."
SCATTER = (
    "Small points are replicates and large ones their mean. The dashed line is what real data "
    "scores, and the grey band is the noise of its own correlations."
)
TRUE_PREDICTORS = f"{TRUE_MARK} marks the columns that really made the target."
EFFECTS = (
    "The shift is from the real rows that the table was made from. Synthetic intervals are one "
    "table's own, averaged over replicates. Overlap is 1 where two intervals coincide, and "
    "negative where they are apart."
)
SURVIVAL = "Kaplan-Meier curves, unadjusted, of the whole file and of the first replicate."
BASELINE = (
    "Each pair is the whole file → the first replicate: a share, or a mean (standard deviation). "
    "A standardised difference near 0 means that the groups are alike, as in a randomised trial."
)


def importance(results: Results) -> str:
    splitting, loss = importance_words(results.schema.needed_outcome())
    return f"{TRUE_PREDICTORS} " * bool(results.schema.true_predictors) + (
        f"**{splitting}** is how much of the forest's splitting a predictor does; it flatters "
        f"columns with many values. **Permutation** is {loss} when the predictor is shuffled. "
        "Good synthetic bars equal the real ones. Whiskers are the spread over replicates or, for "
        "a single table, the standard error over trees."
    )
