"""From a fitted generator's draws to an export's table, of the cohort that was asked for."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from engine.data.cohort import Cohort
from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset, Schema
from engine.data.neighbours import Space
from engine.data.numeric import to_matrix
from engine.errors import Refusal
from engine.keys import derive_seed
from engine.methods.tilting import chances, choose, misses, support
from engine.protection.patient_matches import Matcher
from engine.protection.protect import OVERSAMPLING, Draw, Protected, protect
from engine.protection.request import MOST_CELLS, ExportRequest
from engine.protection.whole_patients import protect_patients
from engine.study.cells import Cell, Part
from engine.tasks.patient_cohort import draw_patients

SMALLEST_POOL = 1000
DOUBLINGS = 6
MOST_CERTAIN = 0.05
"""Of the chosen rows. Past it the pool has run short of a kind of row, and is doubled."""


def export(dataset: Dataset, draw: Draw, cell: Cell, seed: int) -> Protected:
    """Protect the cell's rows. For a changed cohort, `first_draw` is of the unchanged one."""
    request, seen = cell.export or ExportRequest(), cell.seen(dataset)
    if cell.part is Part.REHEARSAL and request.rows:
        # What an outsider can learn grows with the rows for each patient, so that ratio is kept.
        share = len(dataset.train) / (len(dataset.train) + len(dataset.test))
        request = request.model_copy(update={"rows": max(round(request.rows * share), 1)})
    if seen.schema.patient:
        return _whole_patients(seen, draw, request, seed)
    if (cohort := request.cohort) is None:
        return protect(seen, draw, request, seed)
    schema, rows, changed = seen.schema, request.rows or len(seen.train), draw
    if schema.target in cohort.shares:
        # Protection keeps the classes' numbers exact, whatever rows it replaces.
        column = schema.column(schema.target)
        classes = dict(zip(column.levels, cohort.all_shares(column, _common(seen)), strict=True))
        request = request.model_copy(update={"class_shares": classes})
    if cohort.names != [schema.target] or cohort.means:
        # The cap is for a file that leaves, which a rehearsal never does.
        if cell.part is not Part.REHEARSAL:
            _check_rows(seen, cohort, rows)
        changed = partial(draw_cohort, draw, schema, cohort)
    return replace(protect(seen, changed, request, seed), first_draw=draw(rows, seed))


def _whole_patients(seen: Dataset, draw: Draw, request: ExportRequest, seed: int) -> Protected:
    if (cohort := request.change(seen.schema.target)) is None:
        return protect_patients(seen, draw, request, seed)
    made = protect_patients(seen, partial(draw_patients, draw, seen.schema, cohort), request, seed)
    return replace(made, first_draw=draw(len(made.table), seed))


def draw_cohort(draw: Draw, schema: Schema, cohort: Cohort, rows: int, seed: int) -> pd.DataFrame:
    """Choose rows of the cohort from a larger draw, a part at a time so that memory stays low."""
    width = len(schema.used) + sum(len(schema.column(name).levels) for name in cohort.shares)
    step = max(MOST_CELLS // (width * 2 ** (DOUBLINGS + 1)), 1)
    parts = [
        _part(draw, schema, cohort, min(step, rows - start), derive_seed(seed, "cohort", start))
        for start in range(0, rows, step)
    ]
    return pd.concat(parts, ignore_index=True)


def _part(draw: Draw, schema: Schema, cohort: Cohort, rows: int, seed: int) -> pd.DataFrame:
    pool = draw(max(2 * rows, SMALLEST_POOL), seed)
    for doubling in range(DOUBLINGS + 1):
        if doubling:
            more = draw(len(pool), derive_seed(seed, doubling))
            pool = pd.concat([pool, more], ignore_index=True)
        missed, allowed = misses(pool, schema, cohort)
        chance = chances(missed, allowed, rows)
        if chance is not None and np.sum(chance > 0.99) <= MOST_CERTAIN * rows:
            break
    if chance is None:
        raise Refusal(
            f"Among {len(pool):,} rows, this generator made too few for that cohort. Ask for a "
            "smaller change, or choose another generator."
        )
    return pool.iloc[choose(missed, chance, np.random.default_rng(seed))]


def _common(dataset: Dataset) -> pd.DataFrame:
    """The rows of the classes that may leave."""
    outcome = dataset.schema.needed_outcome()
    enough = outcome.holders(dataset.train, dataset.train_owners) >= FEWEST_PATIENTS
    return dataset.train[dataset.train[outcome.name].cat.codes.isin(np.flatnonzero(enough))]


def _check_rows(dataset: Dataset, cohort: Cohort, rows: int) -> None:
    """Where rows are capped, the cap shrinks as the cohort crowds them around some patients."""
    columns = dataset.schema.used
    real = to_matrix(dataset.train, columns)
    if (most := Matcher(dataset, real, Space(columns, real), rows).most_rows) is None:
        return
    crowding = np.sort(support(dataset, cohort).weights)[-FEWEST_PATIENTS:][0] * len(real)
    if rows > (most := int(most * min(OVERSAMPLING / crowding, 1))):
        raise Refusal(
            "Rows of this table can match a patient by chance, and a larger file would show which "
            f"are real. Ask for at most {most:,} rows of this cohort, not {rows:,}."
        )
