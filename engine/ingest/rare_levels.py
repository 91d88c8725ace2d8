"""A category's levels, with those that few patients hold pooled so that their labels go nowhere."""

import numpy as np

from engine.data.columns import BLANK, FEWEST_PATIENTS, Column, Kind
from engine.data.numeric import Floats, Integers
from engine.ingest.column_kinds import is_tick_box, level_order
from engine.ingest.description import Described
from engine.ingest.readers.raw_table import Remark, counted
from engine.ingest.readers.spelling import Flags, fold
from engine.ingest.readers.values import Form

OTHER = "Other"


def categorise(
    described: Described, patients: Integers, train: Flags, *, is_target: bool = False
) -> tuple[Column, Floats, list[Remark]]:
    """Give the column its levels; return it, each row's code, and what to tell the user.

    Patients are counted in the training rows, so a level that only test rows have is rare too.
    A target's rare classes never join another outcome: they form `Other`, or become gaps.
    """
    column, values = described.column, described.values
    given = ~np.isnan(values.numbers)
    codes = np.searchsorted(values.distinct, values.numbers)
    holders = _holders(codes[train], patients[train], len(values.distinct) + 1)
    kept = np.flatnonzero(holders[:-1] >= FEWEST_PATIENTS)
    if not len(kept):
        return column.model_copy(update={"kind": Kind.EMPTY}), values.numbers, []
    if column.kind is Kind.BINARY and is_tick_box(values):
        if is_target and holders[-1] < FEWEST_PATIENTS:
            return column.model_copy(update={"kind": Kind.CONSTANT}), values.numbers, []
        levels = (BLANK, *values.spelled(values.distinct))
        note = f"In {column.name}, there is one mark or nothing, so an empty cell is a level."
        return (
            column.model_copy(update={"levels": levels}),
            given.astype(float),
            [Remark(note, column=column.name)],
        )
    if column.kind is Kind.CONSTANT and not described.choice.kind:
        # Who has the one value and who has a gap is then modelled, as for any category.
        has_gaps = holders[-1] >= FEWEST_PATIENTS and not is_target
        column = column.model_copy(update={"kind": Kind.BINARY}) if has_gaps else column
    ranks = _ranks(
        described, np.arange(len(values.distinct)) if column.kind is Kind.ORDINAL else kept
    )
    kept = kept[np.argsort(ranks[kept])]
    levels = tuple(values.spelled(values.distinct[kept]))
    recode = np.full(len(holders), np.nan)
    recode[kept] = np.arange(len(kept))
    rare = np.flatnonzero(np.isnan(recode[:-1]))
    if not len(rare):
        return column.model_copy(update={"levels": levels}), recode[codes], []
    more = f" and {len(rare) - 3:,} more" if len(rare) > 3 else ""
    which = f"They are: {', '.join(values.spelled(values.distinct[rare[:3]]))}{more}."
    are_enough = len(np.unique(patients[train & np.isin(codes, rare)])) >= FEWEST_PATIENTS
    if is_target and (column.kind is not Kind.NOMINAL or not are_enough):
        note = (
            f"In {column.name}, classes that fewer than {FEWEST_PATIENTS} patients hold in the "
            "training rows became gaps."
        )
        column = column.model_copy(update={"levels": levels, "rare_as_gaps": True})
        return column, recode[codes], [Remark(note, which, column.name)]
    if column.kind is Kind.ORDINAL:
        places = ranks if values.form is Form.LABEL or described.choice.levels else values.distinct
        recode[rare] = nearest(places[rare], places[kept])
        place = "the nearest level"
    elif are_enough:
        other = next((level for level in levels if fold(level) == fold(OTHER)), OTHER)
        levels = levels if other in levels else (*levels, other)
        recode[rare], place = levels.index(other), f'the level "{other}"'
    else:
        recode[rare], place = holders[kept].argmax(), "the commonest level"
    into = levels[np.bincount(recode[rare].astype(int)).argmax()]
    kind = column.kind
    if len(levels) == 1 and holders[-1] < FEWEST_PATIENTS:
        kind = Kind.CONSTANT
    update = {"kind": kind, "levels": levels, "pooled_into": into}
    remark = Remark(
        f"In {column.name}, levels that fewer than {FEWEST_PATIENTS} patients hold in the training "
        f"rows were pooled into {place} ({counted(np.isin(codes, rare).sum(), 'rows')}).",
        which,
        column.name,
    )
    return column.model_copy(update=update), recode[codes], [remark]


def nearest(numbers: Floats | Integers, among: Floats | Integers) -> Integers:
    """Find each number's closest in `among`, as an index; the lower one of two as close."""
    order = np.argsort(among)
    return order[np.searchsorted((among[order][1:] + among[order][:-1]) / 2, numbers)]


def _holders(codes: Integers, patients: Integers, size: int) -> Integers:
    """How many patients hold each code."""
    if not (np.diff(patients) > 0).all():
        codes = np.unique(patients.astype(np.int64) * size + codes) % size
    return np.bincount(codes, minlength=size)


def _ranks(described: Described, which: Integers) -> Integers:
    """The place of each of the distinct values `which` in the column's order."""
    values = described.values
    ranks = np.arange(len(values.distinct))
    if values.form is Form.LABEL or described.choice.levels:
        order = level_order(values.spelled(values.distinct[which]), described.choice.levels)
        ranks[which[order]] = np.arange(len(which))
    return ranks
