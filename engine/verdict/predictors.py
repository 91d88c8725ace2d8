"""Whether a table would lead a researcher to the same predictors."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from engine.data.numeric import Floats
from engine.scores.prediction import FOREST
from engine.study.results import CellResult, Results
from engine.verdict.findings import Gap
from engine.wording import listed

TOP = 3

ImportanceKind = Literal["gini", "permutation"]


@dataclass(frozen=True)
class Picks:
    """The strongest predictors by permutation importance, the greatest first."""

    real: list[str]
    synthetic: list[str]
    is_within_noise: bool
    label: str

    @property
    def sentence(self) -> str:
        found = "the same ones"
        if set(self.real) != set(self.synthetic):
            noise = ", a difference that is within noise" if self.is_within_noise else ""
            found = listed(self.synthetic) + noise
        return (
            f"The real rows' strongest predictors are {listed(self.real)}. "
            f"From {self.label} you would pick {found}."
        )


def importances(result: CellResult, kind: ImportanceKind) -> tuple[Floats, Floats] | None:
    """Give means and spreads: over the replicates or, for one table, the error over its trees."""
    found = [one for scores in result.of(FOREST) if (one := getattr(scores, kind))]
    if not found:
        return None
    means = np.stack([one.means for one in found])
    return means.mean(axis=0), means.std(axis=0, ddof=1) if len(found) > 1 else found[0].errors


def picks(results: Results, result: CellResult) -> Picks | None:
    real, made = (importances(one, "permutation") for one in (results.real, result))
    if real is None or made is None:
        return None
    names = [column.name for column in results.schema.predictors]
    hidden = results.withheld.predictors if results.withheld else frozenset()
    ours, theirs = (
        [index for index in np.argsort(-means, kind="stable") if names[index] not in hidden][:TOP]
        for means, _ in (real, made)
    )
    means, spreads = real
    swaps = product(set(ours) - set(theirs), set(theirs) - set(ours))
    gaps = (Gap(abs(means[a] - means[b]), np.hypot(spreads[a], spreads[b])) for a, b in swaps)
    is_clear = any(gap.is_clear for gap in gaps)
    return Picks([names[i] for i in ours], [names[i] for i in theirs], not is_clear, result.label)
