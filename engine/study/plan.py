"""From cells to keyed work: every table and score that they need, with its rough cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from engine.data.dataset import Dataset, digest
from engine.errors import Refusal
from engine.generators.declaration import Size
from engine.generators.registry import GENERATORS
from engine.keys import derive_key
from engine.protection.request import ExportRequest
from engine.scores.registry import FAMILIES, families_for
from engine.study.cells import REAL, SUPPLIED, Cell, Item, Supplied
from engine.study.costs import Cost
from engine.study.results import Results
from engine.study.spec import Study

ENCODING_VERSION = 1
PROTECTION_VERSION = 1


@dataclass(frozen=True)
class Work:
    key: str
    """A hash of all that decides the result, so equal work is shared between runs."""
    item: Item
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


def plan_study(study: Study, dataset: Dataset) -> Plan:
    families = families_for(dataset.schema, study.classifiers)
    return plan_cells(dataset, study.cells(), families, study.replicates, study.seed)


def plan_supplied(
    study: Study, dataset: Dataset, name: str, table: pd.DataFrame, *, saw_test: bool
) -> Plan:
    supplied = Supplied(name=name, digest=digest(table), saw_test=saw_test)
    cell = Cell(generator=SUPPLIED, supplied=supplied)
    families = families_for(dataset.schema, study.classifiers)
    work = plan_cells(dataset, [cell], families, 1, study.seed).work
    return Plan(dataset, work, {w.key: table for w in work if w.item.cell == cell and not w.needs})


def plan_export(study: Study, dataset: Dataset, cell: Cell, release: ExportRequest) -> Plan:
    if not cell.is_generated:
        raise Refusal("Only a generator's tables can be protected, since rows must be replaced.")
    families = families_for(dataset.schema, ())
    return plan_cells(dataset, cell.exported(release), families, 1, study.seed)


def plan_classifier(results: Results, dataset: Dataset, classifier: str) -> Plan:
    """One more classifier on the tables that a run has. Nothing is generated again."""
    work = []
    for result in (results.real, *results.cells):
        for key, replicate in result.tables.items():
            if result.cell.generator not in result.errors:
                item = Item(cell=result.cell, replicate=replicate, seed=results.study.seed)
                work.append(_scores(dataset, key, item, classifier))
    return Plan(dataset, work)


def plan_cells(
    dataset: Dataset, cells: Sequence[Cell], families: Sequence[str], replicates: int, seed: int
) -> Plan:
    """The training rows come with every plan: their scores are the reference for the rest."""
    for name in dict.fromkeys(cell.generator for cell in cells if cell.is_generated):
        if remedy := GENERATORS[name].remedy():
            raise Refusal(f"{name} cannot run here. {remedy}")
    work = []
    for cell in (Cell(generator=REAL), *cells):
        count = replicates if cell.is_generated and not cell.release else 1
        for replicate in range(1, count + 1):
            table = _table(dataset, Item(cell=cell, replicate=replicate, seed=seed), count)
            work += [
                table,
                *(_scores(dataset, table.key, table.item, family) for family in families),
            ]
    return Plan(dataset, work)


def work_seconds(plans: Sequence[Plan]) -> float:
    """Of one core, by the rough costs."""
    return sum({work.batch: work.cost.seconds for plan in plans for work in plan.work}.values())


def synthesis_cost(dataset: Dataset, cell: Cell, replicates: int) -> Cost:
    if not cell.is_generated:
        return Cost(cell.generator, 0)
    generator = GENERATORS[cell.generator]
    rows, columns = dataset.train.shape
    size = Size(rows, columns, cell.settings, cell.epochs or 0, replicates)
    return Cost(generator.name, generator.seconds(size), generator.trains)


def scoring_cost(dataset: Dataset, family: str) -> Cost:
    return Cost(family, FAMILIES[family].seconds(*dataset.train.shape), FAMILIES[family].trains)


def _table(dataset: Dataset, item: Item, replicates: int) -> Work:
    cell = item.cell
    versions = (
        (GENERATORS[cell.generator].version, ENCODING_VERSION) if cell.is_generated else None,
        PROTECTION_VERSION if cell.release else None,
    )
    shared = cell.model_dump(mode="json", exclude={"epochs", "protected"}, exclude_defaults=True)
    batch = derive_key(dataset.key, shared, item.seed, versions)
    key = derive_key(batch, cell.epochs, cell.protected, item.replicate)
    cost = synthesis_cost(dataset, cell, replicates)
    # Quick fits go cheapest first, for an early result. Trainings go dearest first, so that the
    # workers finish together. Either way the rank stays within ±1, ahead of every score.
    rank = cost.seconds / (1 + cost.seconds) * (-1 if cost.trains else 1)
    return Work(key, item, batch, None, rank, cost)


def _scores(dataset: Dataset, table: str, of_table: Item, name: str) -> Work:
    family = FAMILIES[name]
    key = derive_key(table, name, family.version)
    item = of_table.model_copy(update={"family": name})
    rank = family.tier + item.replicate / (1 + item.replicate)
    return Work(key, item, key, table, rank, scoring_cost(dataset, name))
