"""The results of one run on one dataset, whole or still arriving."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from engine.data.dataset import Schema
from engine.data.headcount import Headcount
from engine.data.numeric import Floats
from engine.data.outcome import Measure
from engine.generators.protocol import Value
from engine.protection.request import ExportRequest
from engine.rules.definition import Rule
from engine.scores.correlation import CORRELATION
from engine.scores.effects import EFFECTS, Effects
from engine.scores.family import Family, S, Score, Scores
from engine.scores.pmse import PMSE
from engine.scores.prediction import CLASSIFIERS, FOREST
from engine.scores.registry import FAMILY_OF
from engine.scores.rules import RULES
from engine.study.cells import Cell, Point
from engine.study.making import Making, TrainingLog
from engine.study.spec import Source, Study
from engine.study.withheld import Withheld

ALWAYS_PRINTED = (
    "correlation_distance",
    "target_agreement",
    "pmse",
    "pmse_logistic",
    "f1_forest",
    "real_f1_forest",
)


@dataclass(eq=False)
class Replicate:
    """A finished table, with the families of scores that it has so far."""

    key: str
    number: int
    making: Making
    scores: dict[Family, Scores] = field(default_factory=dict)

    @property
    def values(self) -> dict[Score, float | None]:
        found = (scores.values(family.scores) for family, scores in self.scores.items())
        return {score: value for values in found for score, value in values.items()}

    @property
    def labels(self) -> dict[str, Value]:
        """Say what its effect is the effect of."""
        found = cast(Effects | None, self.scores.get(EFFECTS))
        return {"effect_of": found.terms[found.lead].words} if found and found.terms else {}


@dataclass(eq=False)
class CellResult:
    cell: Cell
    replicates: list[Replicate] = field(default_factory=list)
    tables: dict[str, int] = field(default_factory=dict)
    """The replicate number of each of its tables, finished or not, by key."""
    awaited: set[str] = field(default_factory=set)
    """The generator, and the families of scores, that have work left."""
    errors: dict[str, str] = field(default_factory=dict)
    """Why the generator, or a family of scores, failed."""
    log: TrainingLog | None = None
    namesakes: int = 0
    """The earlier cells of the run that have this one's label."""

    @property
    def label(self) -> str:
        return self.cell.label + (f" ({self.namesakes + 1})" if self.namesakes else "")

    @property
    def facts(self) -> dict[str, Value]:
        return self.replicates[0].making.facts if self.replicates else {}

    def of(self, family: Family[S]) -> list[S]:
        """List a family's result for each replicate that has it."""
        return [cast(S, one.scores[family]) for one in self.replicates if family in one.scores]

    def values(self, score: Score) -> Floats:
        """List a score for each replicate that has it."""
        family = FAMILY_OF[score]
        found = (scores.values(family.scores).get(score) for scores in self.of(family))
        return np.array([value for value in found if value is not None], dtype=float)

    def mean(self, score: Score) -> float | None:
        values = self.values(score)
        return float(values.mean()) if len(values) else None

    def spread(self, score: Score) -> float | None:
        """Give the standard deviation over replicates, which reflects sampling alone."""
        values = self.values(score)
        return float(values.std(ddof=1)) if len(values) > 1 else None

    def matrices(self) -> Floats | None:
        return stacked(scores.matrix for scores in self.of(CORRELATION))

    def class_shares(self) -> Floats | None:
        return stacked(scores.class_shares for scores in self.of(CORRELATION))

    def mean_matrix(self) -> Floats | None:
        matrices = self.matrices()
        return None if matrices is None else np.nan_to_num(matrices).mean(axis=0, dtype=float)


@dataclass(frozen=True)
class ExportResult:
    protected: CellResult
    untouched: CellResult
    """The draw that it started from."""

    @property
    def request(self) -> ExportRequest:
        return self.protected.cell.export or ExportRequest()


@dataclass(eq=False)
class Results:
    study: Study
    dataset: str
    """Its key."""
    schema: Schema
    train_rows: int
    test_rows: int
    real: CellResult
    """The training rows, scored in a synthetic table's place."""
    others: list[CellResult]
    point: Point = field(default_factory=Point)
    withheld: Withheld | None = None
    """Set for a report, by `disclosable`."""

    def shows(self, score: Score) -> bool:
        return self.withheld is None or score not in self.withheld.scores

    def names_class(self, level: str) -> bool:
        return self.withheld is None or level not in self.withheld.classes

    @property
    def patients(self) -> Headcount:
        if self.withheld:
            return self.withheld.patients
        for scores in self.real.of(CORRELATION):
            if scores.patients:
                return scores.patients
        shares = self.real.class_shares()
        classes = [] if shares is None else shares[0] * self.train_rows
        return Headcount(self.train_rows, self.test_rows, classes)

    @property
    def cells(self) -> list[CellResult]:
        """List what is being compared: the generators and the supplied tables."""
        return [result for result in self.others if result.cell.export is None]

    @property
    def exports(self) -> list[ExportResult]:
        return [
            ExportResult(one, other)
            for one in self.others
            if one.cell.is_file
            for other in self.others
            if other.cell == one.cell.untouched
        ]

    @property
    def rules(self) -> list[Rule]:
        return [rule for scores in self.real.of(RULES) for rule in scores.rules]

    def has(self, family: Family) -> bool:
        """Tell whether this family of scores has been asked for."""
        real = self.real
        return family.name in {*real.awaited, *real.errors} or bool(real.of(family))

    @property
    def source(self) -> Source:
        """Give where this dataset came from or, in a sweep, the one that it varies."""
        return self.study.datasets[self.point.source]

    @property
    def real_matrix(self) -> Floats | None:
        """Give the real correlations, with NaN where a pair is unknown or withheld."""
        if (matrices := self.real.matrices()) is None:
            return None
        hidden = self.withheld.pairs if self.withheld else False
        return np.where(hidden, np.nan, matrices[0]).astype(float)

    @property
    def leading(self) -> Measure:
        outcome = self.schema.outcome
        return outcome.leading(self.real.class_shares()) if outcome else Measure.F1

    @property
    def utility(self) -> Score:
        """Give the forest's score in the leading measure."""
        return FOREST.score(self.leading)

    def band(self, score: Score) -> tuple[float, float] | None:
        """Give the middle 95% of a correlation score over bootstrap resamples of the patients."""
        draws = stacked(one.resampled.get(score.name) for one in self.real.of(CORRELATION))
        if draws is None or np.isnan(draws).all():
            return None
        low, high = np.nanquantile(draws, [0.025, 0.975])
        return float(low), float(high)

    def notes(self) -> list[str]:
        """List every remark on the data, and every one that the tables and scores make, once."""
        results = (*self.cells, self.real)
        scores = (s for result in results for r in result.replicates for s in r.scores.values())
        made = (
            note for result in self.others for r in result.replicates for note in r.making.notes
        )
        scored = (note for family in scores for note in family.notes)
        return list(dict.fromkeys([*self.schema.notes, *made, *scored]))

    def failures(self) -> list[str]:
        return [
            f"{result.label} failed: {reason}"
            if method == result.cell.generator
            else f"{method} on {result.label} failed: {reason}"
            for result in (self.real, *self.others)
            for method, reason in result.errors.items()
        ]

    def records(self, cells: list[CellResult] | None = None) -> list[dict[str, Value]]:
        """Flatten the scores into one record for each finished replicate."""
        reference = {
            f"real_{score.name}": value
            for score, value in self.real.replicates[0].values.items()
            if score is PMSE or FAMILY_OF[score].name in CLASSIFIERS
        }
        return [
            {
                "dataset": self.schema.name,
                "generator": result.cell.generator if result.cell.is_generated else result.label,
                "epochs": result.cell.epochs or result.cell.settings.get("epochs"),
                "replicate": replicate.number,
                **dict.fromkeys(ALWAYS_PRINTED),
                **dict(sorted((score.name, value) for score, value in replicate.values.items())),
                **dict(sorted(reference.items())),
                **replicate.labels,
                "fit_seconds": replicate.making.fit_seconds,
                "sample_seconds": replicate.making.sample_seconds,
            }
            | {k: v for k, v in replicate.making.facts.items() if k != "epochs"}
            for result in (self.cells if cells is None else cells)
            for replicate in result.replicates
        ]


def stacked(arrays: Iterable[np.ndarray | None]) -> Floats | None:
    """Stack the replicates' arrays; None until one has it."""
    found = [array for array in arrays if array is not None]
    return np.stack(found) if found else None
