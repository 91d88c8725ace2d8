"""Results for tables that a test makes itself, scored by the product's own tasks."""

from engine.scores.registry import families_for
from engine.study.cells import REAL, SUPPLIED, Cell, Item, Supplied
from engine.study.making import Making
from engine.study.results import CellResult, Replicate, Results
from engine.study.spec import Study
from engine.tasks.scoring import score


def scored(dataset, cell, tables):
    families = [name for name in families_for(dataset.schema, ()) if name != "pmse_logistic"]
    replicates = []
    for number, table in enumerate(tables, 1):
        items = (Item(cell=cell, replicate=number, seed=0, family=family) for family in families)
        scores = {item.family: score(dataset, table, item) for item in items}
        replicates.append(Replicate("", number, Making(), scores))
    return CellResult(cell, replicates)


def results_of(dataset, *, saw_test=False, **tables):
    cells = [
        scored(
            dataset,
            Cell(generator=SUPPLIED, supplied=Supplied(name=name, digest="", saw_test=saw_test)),
            made,
        )
        for name, made in tables.items()
    ]
    real = scored(dataset, Cell(generator=REAL), [dataset.train])
    sizes = len(dataset.train), len(dataset.test)
    return Results(Study(datasets=["made.csv"]), dataset.key, dataset.schema, *sizes, real, cells)
