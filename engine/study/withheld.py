"""What results may not show once they leave the data's owner."""

from dataclasses import dataclass

from engine.data.headcount import Headcount
from engine.data.neighbours import Booleans
from engine.scores.family import Score


@dataclass(frozen=True, eq=False)
class Withheld:
    """All of it would rest on fewer than 5 patients. It is hidden, but still counts in verdicts."""

    patients: Headcount
    pairs: Booleans
    """A mask of the correlation matrix. On the diagonal it hides the variable, label and all."""
    classes: frozenset[str]
    """Levels of the target."""
    predictors: frozenset[str]
    """Their importances."""
    effects: frozenset[str]
    """Columns of the analysis."""
    scores: frozenset[Score]
    fewest_test_rows: int
    """So many rows are surely of at least 5 test patients."""
