"""The results of one run on one dataset, whole or still arriving."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from engine.data.dataset import Schema
from engine.data.headcount import Headcount
from engine.data.numeric import Floats
from engine.generators.protocol import Value
from engine.methods.utility import RARE_OUTCOME
from engine.study.cells import Cell
from engine.study.spec import Source, Study
from engine.study.withheld import Withheld
from engine.tasks.events import Making, Scores, TrainingLog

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
    scores: dict[str, Scores] = field(default_factory=dict)

    @property
    def values(self) -> dict[str, float | None]:
        return {name: v for scores in self.scores.values() for name, v in scores.values.items()}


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

    @property
    def label(self) -> str:
        return self.cell.label

    @property
    def facts(self) -> dict[str, Value]:
        return self.replicates[0].making.facts if self.replicates else {}

    def values(self, score: str) -> Floats:
        """One for each replicate that has it."""
        found = (replicate.values.get(score) for replicate in self.replicates)
        return np.array([value for value in found if value is not None], dtype=float)

    def mean(self, score: str) -> float | None:
        values = self.values(score)
        return float(values.mean()) if len(values) else None

    def spread(self, score: str) -> float | None:
        """The standard deviation over replicates, which reflects sampling alone."""
        values = self.values(score)
        return float(values.std(ddof=1)) if len(values) > 1 else None

    def family(self, name: str) -> list[Scores]:
        return [r.scores[name] for r in self.replicates if name in r.scores]

    def arrays(self, family: str, name: str) -> np.ndarray | None:
        """The replicates' arrays, stacked; None until one has it."""
        found = [scores.arrays[name] for scores in self.family(family) if name in scores.arrays]
        return np.stack(found) if found else None

    def mean_matrix(self) -> Floats | None:
        matrices = self.arrays("correlation", "matrix")
        return None if matrices is None else np.nan_to_num(matrices).mean(axis=0, dtype=float)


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
    place: int = 0
    """Among the run's datasets."""
    withheld: Withheld | None = None
    """Set for a report, by `disclosable`."""

    def shows(self, score: str) -> bool:
        return self.withheld is None or score not in self.withheld.scores

    def names_class(self, level: str) -> bool:
        return self.withheld is None or level not in self.withheld.classes

    @property
    def patients(self) -> Headcount:
        """Stored with the training rows' scores, unless every row is a patient."""
        if self.withheld:
            return self.withheld.patients
        for scores in self.real.family("correlation"):
            if "patients" in scores.details:
                return Headcount(**scores.details["patients"])
        shares = self.real.arrays("correlation", "class_shares")
        classes = [] if shares is None else shares[0] * self.train_rows
        return Headcount(self.train_rows, self.test_rows, classes)

    @property
    def cells(self) -> list[CellResult]:
        """What is being compared: the generators and the supplied tables."""
        return [result for result in self.others if result.cell.release is None]

    @property
    def exports(self) -> list[tuple[CellResult, CellResult]]:
        """Each protected table, with the untouched draw that it started from."""
        return [
            (one, other)
            for one, other in pairwise(self.others)
            if other.cell.release
            and (one.cell, other.cell) == other.cell.exported(other.cell.release)
        ]

    def has(self, family: str) -> bool:
        """Whether this family of scores has been asked for."""
        real = self.real
        return family in {*real.awaited, *real.errors, *real.replicates[0].scores}

    @property
    def source(self) -> Source:
        """Where this dataset came from or, in a sweep, the one that it varies."""
        return self.study.datasets[
            min(self.place // self.study.variant_count, len(self.study.datasets) - 1)
        ]

    @property
    def real_matrix(self) -> Floats | None:
        """NaN where the real data cannot estimate a pair, or it is withheld."""
        matrices = self.real.arrays("correlation", "matrix")
        if matrices is None:
            return None
        return np.where(
            self.withheld.pairs if self.withheld else False, np.nan, matrices[0]
        ).astype(float)

    @property
    def leading(self) -> str:
        """`f1`, or `auc` where a class is so rare that F1 says little."""
        shares = self.real.arrays("correlation", "class_shares")
        return "auc" if shares is not None and 0 < shares[shares > 0].min() < RARE_OUTCOME else "f1"

    def band(self, score: str) -> tuple[float, float] | None:
        """The middle 95% of a correlation score over bootstrap resamples of the patients."""
        draws = self.real.arrays("correlation", score)
        if draws is None or np.isnan(draws).all():
            return None
        low, high = np.nanquantile(draws, [0.025, 0.975])
        return float(low), float(high)

    def notes(self) -> list[str]:
        """Every remark that the scores make, once."""
        results = (*self.cells, self.real)
        scores = (s for result in results for r in result.replicates for s in r.scores.values())
        return list(dict.fromkeys(note for family in scores for note in family.notes))

    def records(self, cells: list[CellResult] | None = None) -> list[dict[str, Value]]:
        """One flat record for each finished replicate."""
        reference = {
            f"real_{name}": value
            for name, value in self.real.replicates[0].values.items()
            if name.startswith(("f1_", "auc_")) or name == "pmse"
        }
        return [
            {
                "dataset": self.schema.name,
                "generator": result.cell.generator if result.cell.is_generated else result.label,
                "epochs": result.cell.epochs or result.cell.settings.get("epochs"),
                "replicate": replicate.number,
                **dict.fromkeys(ALWAYS_PRINTED),
                **dict(sorted(replicate.values.items())),
                **dict(sorted(reference.items())),
                "fit_seconds": replicate.making.fit_seconds,
                "sample_seconds": replicate.making.sample_seconds,
            }
            | {k: v for k, v in replicate.making.facts.items() if k != "epochs"}
            for result in (self.cells if cells is None else cells)
            for replicate in result.replicates
        ]
