"""Which nominal levels get an indicator in the scores. Thousands would fill the memory."""

from collections.abc import Sequence

import pandas as pd

from engine.data.columns import Column, Kind
from engine.data.numeric import Floats, levels_each, variables
from engine.ingest.readers.raw_table import Remark
from engine.ingest.readers.spelling import Flags

MOST_SCORED_LEVELS = 50
MOST_CORRELATED = 800
"""Variables in a correlation matrix, whose time and size grow with their square."""
FEWEST_CORRELATED_LEVELS = 2


def with_scored_levels(
    columns: Sequence[Column], codes: Sequence[Floats], train: Flags, target: str | None
) -> tuple[list[Column], list[Remark]]:
    """Mark the levels that are commonest in the training rows, where there are too many."""
    marked, remarks = list(columns), []
    nominal = [
        index
        for index, column in enumerate(columns)
        if column.used and column.kind is Kind.NOMINAL and column.name != target
    ]

    def keep(field: str, most: int) -> list[str]:
        longer = [index for index in nominal if len(variables([marked[index]])) > most]
        for index in longer:
            kept = sorted(pd.Series(codes[index][train]).value_counts().index[:most])
            levels = tuple(columns[index].levels[int(code)] for code in kept)
            marked[index] = marked[index].model_copy(update={field: levels})
        return [columns[index].name for index in longer]

    for name in keep("commonest", MOST_SCORED_LEVELS):
        note = (
            f"In {name}, all levels are synthesised, but correlations and classifiers use only the "
            f"{MOST_SCORED_LEVELS} commonest."
        )
        remarks.append(Remark(note, column=name))
    widths = [len(variables([marked[index]])) for index in nominal]
    others = len(variables([column for column in marked if column.used])) - sum(widths)
    most = levels_each(widths, MOST_CORRELATED - others, FEWEST_CORRELATED_LEVELS)
    if keep("correlated", most):
        note = f"The table has so many levels that correlations use each column's {most} commonest."
        remarks.append(Remark(note))
    return marked, remarks
