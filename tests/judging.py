"""Results for tables that a test makes itself, scored by the product's own tasks."""

from functools import partial

from engine.scores.pmse import LOGISTIC
from engine.scores.registry import families_for
from engine.study.cells import REAL, SUPPLIED, Cell, Item, Supplied
from engine.study.making import Making
from engine.study.results import CellResult, Replicate, Results
from engine.study.spec import Study
from engine.tasks.scoring import score


def scored(dataset, cell, tables, families=()):
    families = [
        one
        for one in families or families_for(dataset.schema, ())
        if one is not LOGISTIC and (one.of_real or cell.generator != REAL)
    ]
    schema = dataset.schema
    read = {"outsider": schema.outsider, "analysis": schema.analysis, "is_split": schema.is_split}
    replicates = []
    for number, table in enumerate(tables, 1):
        item = partial(Item, cell=cell, replicate=number, seed=0, **read)
        scores = {one: score(dataset, table, item(family=one.name)) for one in families}
        replicates.append(Replicate("", number, Making(), scores))
    return CellResult(cell, replicates)


def results_of(dataset, *, saw_test=False, families=(), **tables):
    cells = [
        scored(
            dataset,
            Cell(generator=SUPPLIED, supplied=Supplied(name=name, digest="", saw_test=saw_test)),
            made,
            families,
        )
        for name, made in tables.items()
    ]
    real = scored(dataset, Cell(generator=REAL), [dataset.train], families)
    sizes = len(dataset.train), len(dataset.test)
    return Results(Study(datasets=["made.csv"]), dataset.key, dataset.schema, *sizes, real, cells)
