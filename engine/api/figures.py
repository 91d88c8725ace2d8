"""Each page's figures, for a notebook. All are Plotly figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from engine.analyses.subgroups import used_column
from engine.api.comparison import Chosen, Comparison
from engine.data.columns import Column
from engine.errors import Refusal
from engine.figures import bars, courses, curves, effects, heatmaps, rows
from engine.figures.scatter import scatter
from engine.figures.survival import kaplan_meier
from engine.scores.correlation import DISTANCE
from engine.scores.pmse import PMSE
from engine.scores.registry import FAMILY_OF
from engine.study.cells import Cell


@dataclass(frozen=True, repr=False)
class Figures:
    """`generator` is a label as in `scores`, and by default the verdict's first choice."""

    _of: Comparison

    def correlations(self, generator: Chosen = None) -> go.Figure:
        """Draw the real and the synthetic correlations, and their difference."""
        return heatmaps.triptych(self._of.results, self._of.cell(generator))

    def differences(self) -> go.Figure:
        """Draw every generator's difference from the real correlations."""
        return heatmaps.differences(self._of.results)

    def target_correlations(self, generator: Chosen = None) -> go.Figure:
        return bars.target_correlations(self._of.results, self._of.cell(generator))

    def pair(self, across: str, up: str, generator: Chosen = None) -> go.Figure:
        """Draw two columns row by row. It shows real patients."""
        return rows.pair(*self._tables(generator), self._column(across), self._column(up))

    def distribution(self, column: str, generator: Chosen = None) -> go.Figure:
        """Draw one column's distribution. It shows real patients."""
        return rows.distribution(*self._tables(generator), self._column(column))

    def courses(self, column: str, generator: Chosen = None) -> go.Figure:
        """Draw some patients' courses of one column, real beside synthetic. It shows real ones."""
        result = self._of.cell(generator)
        if not courses.has_courses(result):
            raise Refusal(f"The rows of {result.label} are not linked by patient.")
        table = self._of.table(result)
        return courses.side_by_side(self._of.dataset, table, result, self._column(column))

    def utility(self, up: str | None = None, across: str = DISTANCE.name) -> go.Figure:
        """Draw one score against another, by their names in `scores`."""
        results, named = self._of.results, {score.name: score for score in FAMILY_OF}
        up = up or (results.utility if results.schema.outcome else PMSE).name
        for name in {up, across} - named.keys():
            raise Refusal(f"There is no score {name!r}. Choose from {', '.join(named)}.")
        return scatter(results, named[across], named[up])

    def importance(self, generator: Chosen = None) -> go.Figure:
        self._of.results.schema.needed_outcome()
        return bars.importance(self._of.results, (self._of.cell(generator),))

    def conclusions(
        self, generator: Chosen = None, exposure: str | None = None, adjust: Sequence[str] = ()
    ) -> go.Figure:
        """Draw the forest plot of one regression: without `exposure`, the run's own."""
        result = self._of.cell(generator)
        return effects.forest_plot(self._of.conclusions(result, exposure, adjust), result)

    def survival(self, generator: Chosen = None, by: str | None = None) -> go.Figure:
        """Draw Kaplan-Meier curves with the numbers at risk. They show real patients' times."""
        result = self._of.cell(generator)
        return kaplan_meier(self._of.survival(result, by), result.label)

    def distances(self) -> go.Figure:
        """Draw how near each generator's rows lie to the training rows."""
        return curves.distances(self._of.results.cells)

    def _tables(self, generator: Chosen) -> tuple[pd.DataFrame, pd.DataFrame, Cell]:
        result = self._of.cell(generator)
        return self._of.dataset.train, self._of.table(result), result.cell

    def _column(self, name: str) -> Column:
        return used_column(self._of.dataset, str(name))
