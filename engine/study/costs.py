"""How long work takes: a rough cost for each method, scaled by what this machine has shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from engine.cores import workers
from engine.data.columns import Kind
from engine.data.dataset import Dataset
from engine.data.neighbours import space_width
from engine.generators.costs import whole_patients
from engine.generators.declaration import Size
from engine.generators.registry import GENERATORS
from engine.protection.patient_matches import MOST_SEARCHED_WHOLE
from engine.scores.family import Family
from engine.study.cells import REAL, Cell, Part

QUICK_SECONDS = 60
"""A task that is expected to take longer runs on the trainings' workers."""
OVERRUN_LEFT = 0.5
"""Of its time so far: the least that a running task is still expected to take."""


@dataclass(frozen=True)
class Cost:
    method: str
    """A generator or a family of scores."""
    seconds: float
    trains: bool = False

    @property
    def slow(self) -> bool:
        return self.trains or self.seconds > QUICK_SECONDS


def synthesis_cost(dataset: Dataset, cell: Cell, replicates: int) -> Cost:
    if not cell.is_generated:
        return Cost(cell.generator, 0)
    generator, schema = GENERATORS[cell.generator], dataset.schema
    rows, made = _rows(dataset, cell)
    size = Size(
        rows,
        len(schema.used),
        cell.settings,
        cell.epochs or 0,
        replicates,
        round(made * _drawn_for_each(cell)),
        sum(len(column.levels) for column in schema.used if column.kind is Kind.NOMINAL),
        len(schema.outcome.names) if schema.outcome else 0,
    )
    seconds = generator.seconds(size) + replicates * _handling(made, size.columns)
    if cell.export:
        seconds += _protection(size, made, space_width(schema.used))
    if schema.patient and generator.makes_patients:
        return Cost(generator.name, seconds + whole_patients(size))
    return Cost(generator.name, seconds, generator.trains)


def scoring_cost(dataset: Dataset, family: Family, cell: Cell) -> Cost:
    (rows, made), width = _rows(dataset, cell), family.width(dataset.schema)
    seconds = family.seconds(max(rows, made), width) + _handling(made, dataset.train.shape[1])
    if cell.generator == REAL:
        seconds += family.real_seconds(rows, width)
    return Cost(family.name, seconds, family.trains)


def _rows(dataset: Dataset, cell: Cell) -> tuple[int, int]:
    """The real rows that a cell learns from, and the rows of each of its tables."""
    trained, everyone = len(dataset.train), len(dataset.train) + len(dataset.test)
    rows = everyone if cell.part is Part.WHOLE else trained
    asked = cell.export.rows if cell.export else cell.rows
    if asked and cell.part is Part.REHEARSAL:
        asked = asked * trained // everyone
    return rows, asked or rows


def _drawn_for_each(cell: Cell) -> float:
    """An export draws spare rows, and a changed cohort is chosen from a larger pool."""
    return 1 if cell.export is None else 6 if cell.export.cohort else 1.5


def _handling(rows: int, columns: int) -> float:
    """Storing a table, or reading it back."""
    return 0.004 + columns * 3e-4 + rows * columns * 3e-8


def _protection(size: Size, made: int, width: int) -> float:
    searched = size.rows if size.rows <= MOST_SEARCHED_WHOLE else MOST_SEARCHED_WHOLE // 4
    matching = (1.5 * made * searched + 2000 * size.rows) * (6e-10 + width * 1.5e-11)
    smoothing = size.columns * 4e-3 + (size.rows + made) * (size.columns * 3e-7 + width * 4e-8)
    restoring = min(made, 100_000) * (1 + size.outcome) * 6e-6 + width**2 * (1e-6 + made * 5e-11)
    return 0.02 + matching + smoothing + restoring


def time_left(expected: float, spent: float) -> float:
    """Estimate what a running task still needs. Past its estimate, that grows as it runs."""
    return max(expected - spent, OVERRUN_LEFT * spent)


def waiting_time(costs: Iterable[Cost], paces: Mapping[str, float]) -> float:
    """Estimate the seconds until these are done. `paces` are measured over predicted seconds."""
    seconds = [cost.seconds * paces.get(cost.method, 1) for cost in costs]
    return max(sum(seconds) / workers(), *seconds, 0.0)
