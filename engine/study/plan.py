"""From cells to keyed work: every table and score that they need, with its rough cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from engine.data.dataset import Dataset, digest
from engine.data.outsider import Outsider
from engine.errors import Refusal
from engine.generators.registry import GENERATORS, why_no_patients
from engine.keys import derive_key
from engine.methods.tilting import support
from engine.openmp import check_openmp
from engine.protection.request import ExportRequest, check_rows
from engine.scores.family import Family
from engine.scores.pmse import BOOSTED
from engine.scores.prediction import CLASSIFIERS
from engine.scores.registry import FAMILIES, families_for
from engine.study.cells import REAL, SUPPLIED, Cell, Item, Part, Point, Supplied
from engine.study.costs import Cost, scoring_cost, synthesis_cost
from engine.study.results import Results
from engine.study.spec import Study

ENCODING_VERSION = 2
PROTECTION_VERSION = 3


@dataclass(frozen=True)
class Work:
    key: str
    """A hash of all that decides the result, so equal work is shared between runs."""
    item: Item
    cell: Cell
    """As this run knows it."""
    batch: str
    """Work with one batch is done by one task: the tables of one fit share theirs."""
    needs: str | None
    """For scores, the key of their table."""
    rank: float
    """Within a run, lower ranks go first."""
    cost: Cost
    """Of the whole batch, up to this item."""


@dataclass(frozen=True, eq=False)
class Plan:
    """The work on one dataset."""

    dataset: Dataset
    work: list[Work]
    supplied: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """By key, the tables among the work that already exist."""
    point: Point = field(default_factory=Point)


def plan_study(study: Study, dataset: Dataset) -> Plan:
    families = families_for(dataset.schema, study.classifiers)
    return plan_cells(dataset, study.cells(), families, study.replicates, study.seed)


def plan_variants(study: Study, datasets: Sequence[Dataset]) -> list[Plan]:
    """Plan a study on its datasets, each with its sweep."""
    return [
        replace(plan_study(study, variant), point=point)
        for source, dataset in enumerate(datasets)
        for point, variant in study.variants(source, dataset).items()
    ]


def plan_supplied(
    study: Study, dataset: Dataset, name: str, table: pd.DataFrame, *, saw_test: bool
) -> Plan:
    supplied = Supplied(name=name, digest=digest(table), saw_test=saw_test)
    cell = Cell(generator=SUPPLIED, supplied=supplied)
    families = families_for(dataset.schema, study.classifiers)
    work = plan_cells(dataset, [cell], families, 1, study.seed).work
    return Plan(dataset, work, {w.key: table for w in work if w.cell == cell and not w.needs})


def plan_export(study: Study, dataset: Dataset, cell: Cell, request: ExportRequest) -> Plan:
    if not cell.is_generated:
        raise Refusal("Only a generator's tables can be protected, since rows must be replaced.")
    if dataset.schema.patient and (why := why_no_patients(cell.generator)):
        raise Refusal(why)
    if request.cohort:
        whole = dataset.whole()
        request = request.model_copy(update={"cohort": (cohort := request.cohort.checked(whole))})
        support(whole, cohort)
    cells = cell.exported(request, is_split=dataset.schema.is_split and not dataset.test.empty)
    return plan_cells(dataset, cells, families_for(dataset.schema, ()), 1, study.seed)


def needs_test_rows(family: Family) -> bool:
    """Tell whether all of its scores rest on rows that the table's maker never saw."""
    return family is BOOSTED or family.name in CLASSIFIERS


def plan_raw(study: Study, dataset: Dataset, rows: int | None) -> Plan:
    """Plan one table of the study's first cell, unprotected and unscored."""
    check_rows(rows or 0, len(dataset.schema.used))
    cell = study.cells()[0].model_copy(update={"rows": rows})
    return plan_cells(dataset, [cell], (), 1, study.seed)


def plan_classifier(results: Results, dataset: Dataset, classifier: Family) -> Plan:
    """Plan one more classifier on the tables that a run has. Nothing is generated again."""
    work = [
        _scores(dataset, key, result.cell, replicate, results.study.seed, classifier)
        for result in (results.real, *results.cells)
        for key, replicate in result.tables.items()
        if result.cell.generator not in result.errors
    ]
    return Plan(dataset, work)


def plan_cells(
    dataset: Dataset, cells: Sequence[Cell], families: Sequence[Family], replicates: int, seed: int
) -> Plan:
    """Plan these cells, and the training rows: their scores are the reference for the rest."""
    check_openmp()
    for name in dict.fromkeys(cell.generator for cell in cells if cell.is_generated):
        if remedy := GENERATORS[name].remedy():
            raise Refusal(f"{name} cannot run here. {remedy}")
    work = []
    for cell in (Cell(generator=REAL), *cells):
        count = replicates if cell.is_generated and not cell.export else 1
        for replicate in range(1, count + 1):
            work.append(table := _table(dataset, cell, replicate, seed, count))
            work += [
                _scores(dataset, table.key, cell, replicate, seed, family)
                for family in families
                if family.of_real or cell.generator != REAL
                if not (cell.part is Part.WHOLE and needs_test_rows(family))
            ]
    return Plan(dataset, work)


def work_seconds(plans: Sequence[Plan]) -> float:
    """Add up the rough costs, in seconds of one core."""
    return sum({work.batch: work.cost.seconds for plan in plans for work in plan.work}.values())


def table_keys(dataset: str, item: Item) -> tuple[str, str]:
    """Derive a table's key, and that of the fit which it comes from."""
    cell = item.cell
    versions = (
        (GENERATORS[cell.generator].version, ENCODING_VERSION) if cell.is_generated else None,
        PROTECTION_VERSION if cell.export else None,
    )
    shared = cell.model_dump(mode="json", exclude={"epochs", "protected"}, exclude_defaults=True)
    batch = derive_key(dataset, shared, item.seed, versions, *_read(item))
    return derive_key(batch, cell.epochs, cell.protected, item.replicate), batch


def scores_key(table: str, item: Item) -> str:
    family = FAMILIES[str(item.family)]
    return derive_key(table, family.name, family.version, *_read(item))


def _read(item: Item) -> list[tuple[str, object]]:
    """What its task reads beside the bare dataset, where that is anything."""
    read = item.model_dump(exclude_defaults=True, exclude={"cell", "replicate", "seed", "family"})
    return sorted(read.items())


def _table(dataset: Dataset, cell: Cell, replicate: int, seed: int, replicates: int) -> Work:
    is_read = cell.is_generated and GENERATORS[cell.generator].reads_analysis
    analysis = dataset.schema.analysis if is_read else None
    item = Item(cell=cell.bare(), replicate=replicate, seed=seed, analysis=analysis)
    key, batch = table_keys(dataset.key, item)
    cost = synthesis_cost(dataset, cell, replicates)
    # Quick fits go cheapest first, for an early result. Trainings go dearest first, so that the
    # workers finish together. Either way the rank stays within ±1, ahead of every score.
    rank = cost.seconds / (1 + cost.seconds) * (-1 if cost.trains else 1)
    return Work(key, item, cell, batch, None, rank, cost)


def _scores(
    dataset: Dataset, table: str, cell: Cell, replicate: int, seed: int, family: Family
) -> Work:
    outsider = (cell.export and cell.export.outsider) or dataset.schema.outsider
    item = Item(
        cell=cell.bare(),
        replicate=replicate,
        seed=seed,
        family=family.name,
        outsider=outsider if family.reads_outsider else Outsider(),
        analysis=dataset.schema.analysis if family.reads_analysis else None,
        is_split=family.reads_analysis and dataset.schema.is_split,
    )
    key, rank = scores_key(table, item), family.tier + replicate / (1 + replicate)
    return Work(key, item, cell, key, table, rank, scoring_cost(dataset, family, cell))
