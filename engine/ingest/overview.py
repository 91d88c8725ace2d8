"""What the data's owner is shown of each column before a run. None of it is stored."""

from dataclasses import dataclass

import numpy as np

from engine.data.columns import BLANK, PRIVATE, Kind
from engine.data.notations.compounds import Clock, Weeks
from engine.data.notations.dates import Date
from engine.ingest.column_kinds import is_tick_box, level_order
from engine.ingest.description import Described, Description
from engine.ingest.preparation import Prepared
from engine.ingest.readers.values import Form

BARS = 12
MOST_LISTED_LEVELS = 50


@dataclass(frozen=True)
class Overview:
    name: str
    kind: Kind
    missing: int
    used: bool
    role: str
    """`target`, `not a predictor`, `computed`, `date of birth`, or why it was set aside."""
    bars: tuple[int, ...]
    """A histogram, or the counts of its levels. Empty for identifiers and text."""
    values: str
    """Its range or first levels. Empty for identifiers and text."""


def overview(description: Description, prepared: Prepared | None) -> list[Overview]:
    """Sum up each column; without `prepared`, only by what reading it showed."""
    return [_overview(described, prepared) for described in description.columns]


def patients_of(description: Description) -> str:
    """Say `80 patients`, or `perhaps 80 patients` where that is in doubt."""
    is_sure = description.patients is None or description.patients.is_sure
    return f"{'' if is_sure else 'perhaps '}{description.patient_count:,} patients"


def levels_of(described: Described) -> list[str]:
    """List a column's labels in order, rare ones too; none for identifiers, text or very many."""
    values = described.values
    if described.column.kind in PRIVATE or len(values.distinct) > MOST_LISTED_LEVELS:
        return []
    labels = values.spelled(values.distinct)
    return [labels[index] for index in level_order(labels, described.choice.levels)]


def _overview(described: Described, prepared: Prepared | None) -> Overview:
    name, kind, why = described.column.name, described.column.kind, described.set_aside
    role = ""
    if prepared:
        schema = prepared.dataset.schema
        why = prepared.set_aside.get(name, "")
        if name == schema.target:
            role, kind = "target", schema.column(name).kind
        elif name == schema.time:
            role = "follow-up time"
        elif not schema.column(name).predictor:
            role = "not a predictor"
        if any(formula.column == name for formula in schema.formulas):
            role = ", ".join(filter(None, (role, "computed")))
    if described.column.is_birth_date:
        role = ", ".join(filter(None, ("date of birth", role)))
    ticks = kind is Kind.BINARY and is_tick_box(described.values)
    missing = 0 if ticks else described.gaps
    role = f"set aside: {why}" if why else role
    return Overview(name, kind, missing, not why, role, *_shape(described))


def _shape(described: Described) -> tuple[tuple[int, ...], str]:
    column, values = described.column, described.values
    if column.kind in PRIVATE or column.kind is Kind.EMPTY:
        return (), ""
    if column.is_category or column.kind is Kind.CONSTANT:
        if column.kind is Kind.BINARY and is_tick_box(values):
            return (
                described.gaps,
                len(values.given),
            ), f"{BLANK}, {values.spelled(values.distinct)[0]}"
        counts = np.unique(values.given, return_counts=True)[1]
        if len(counts) > BARS:
            return tuple(np.sort(counts)[::-1][:BARS].tolist()), f"{len(counts):,} levels"
        labels = values.spelled(values.distinct)
        order = level_order(labels, described.choice.levels)
        return tuple(counts[order].tolist()), ", ".join(labels[index] for index in order)
    ends = values.distinct[[0, -1]]
    spelled = values.spelled(ends) if values.form is Form.DATE else [f"{end:,.7g}" for end in ends]
    notation = values.notation
    if isinstance(notation, Clock | Weeks):
        spelled = notation.spell(ends).to_pylist()
    elif isinstance(notation, Date) and not notation.has_days:
        spelled = Date(pattern="%Y-%m").spell(ends).tolist()
    places = (values.given - ends[0]) / (np.ptp(ends) or 1) * BARS
    return tuple(np.bincount(np.minimum(places.astype(int), BARS - 1)).tolist()), " to ".join(
        spelled
    )
