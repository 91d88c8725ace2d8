"""The report's part about the analysis, without what rests on fewer than 5 patients."""

from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup

from engine.analyses.baseline import baseline
from engine.analyses.conclusions import Conclusions
from engine.analyses.survival import survival_curves
from engine.data.dataset import Dataset
from engine.errors import Refusal
from engine.figures.effects import baseline_table, effects_table, forest_plot
from engine.figures.survival import kaplan_meier
from engine.study.results import CellResult, Results
from engine.verdict.effects import UNNAMED, shows_effect, stored_conclusions

COARSE = (
    "Kaplan-Meier estimates, unadjusted, read at round times that lie at least 5 events apart. A "
    "dash stands for a number that would count fewer than 5 patients."
)


@dataclass(frozen=True)
class Section:
    name: str
    method: str
    effects: Markup
    baseline: Markup | None
    figures: list[tuple[str, str, go.Figure]]


def analysis_section(
    results: Results, result: CellResult, name: str, dataset: Dataset, table: pd.DataFrame | None
) -> Section | None:
    """Gather it from results that `disclosable` has seen. None if nothing can be shown."""
    found = stored_conclusions(results, result)
    if not (found and (shown := [e for e in found.effects if shows_effect(results, e)])):
        return None
    found = replace(found, effects=tuple(shown))
    figures = [(f"Effects in {name}", "With 95% intervals.", forest_plot(found, result))]
    arms = None
    if table is not None and found.lead in shown:
        with suppress(Refusal):
            arms = _baseline(found, dataset, table)
        if dataset.schema.time:
            curves = survival_curves(dataset, table, found.analysis.exposure, is_coarse=True)
            figures.append((f"Survival in {name}", COARSE, kaplan_meier(curves, result.label)))
    method = found.method if found.is_named else f"{UNNAMED} {found.method}"
    return Section(name, method, effects_table(found, result.label, is_rounded=True), arms, figures)


def _baseline(found: Conclusions, dataset: Dataset, table: pd.DataFrame) -> Markup | None:
    """A column goes whole or not at all, since its levels' shares add up to 1."""
    names = [effect.term.column for effect in found.effects]
    described = baseline(dataset, table, str(found.analysis.exposure), names)
    thin = {line.column for line in described.lines if line.is_thin}
    lines = tuple(line for line in described.lines if line.column not in thin)
    return baseline_table(replace(described, lines=lines), is_rounded=True) if lines else None
