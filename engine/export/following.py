"""How the other columns, the outcome and the analysis follow a changed cohort."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS, NUMBERS, Column
from engine.data.courses import PATIENT
from engine.data.numeric import Floats, to_numbers
from engine.export.file import ExportedFile
from engine.export.note import cohort_factor
from engine.methods.tilting import Support
from engine.scores.effects import EFFECTS

SET, OUTCOME, FOLLOWS, ANALYSIS = "set", "outcome", "follows", "analysis"
HEADINGS = ("Real patients", "Real, reweighted", "This file")
MOST_FOLLOWERS = 8


@dataclass(frozen=True)
class Line:
    """One share, mean or effect."""

    name: str
    role: str
    real: float
    reweighted: float | None
    """Of the real patients, weighted to be the cohort: what the file should come near."""
    file: float | None
    texts: tuple[str, ...]
    """Those three, as they are shown."""


def following(export: ExportedFile) -> list[Line]:
    """List what was set, the outcome, the analysis, and the other columns that move most."""
    cohort, support, schema = export.made.request.cohort, export.support, export.dataset.schema
    if cohort is None or support is None:
        return []
    roles = dict.fromkeys(cohort.names, SET)
    for name in schema.outcome.names if schema.outcome else ():
        roles.setdefault(name, OUTCOME)
    named = [
        line
        for name, role in roles.items()
        for line, _ in _lines(export, support, schema.column(name), role)
    ]
    others = [
        one
        for column in schema.used
        if column.name not in roles
        for one in _lines(export, support, column, FOLLOWS)
    ]
    most = sorted(others, key=lambda one: -one[1])[:MOST_FOLLOWERS]
    return [*named, *_effect(export, support), *(line for line, _ in most)]


def _lines(
    export: ExportedFile, support: Support, column: Column, role: str
) -> Iterator[tuple[Line, float]]:
    """Each with how far the reweighting moves it, in standard deviations."""
    dataset = export.learnt
    real, made = (to_numbers(rows[column.name], column) for rows in (dataset.train, export.table))
    measured = {f"{column.name}, mean": (real, made)} if column.kind in NUMBERS else {}
    is_pair = len(column.levels) == 2
    event = dataset.schema.positive if column.name == dataset.schema.target else None
    for code, level in enumerate(column.levels):
        is_common = len(np.unique(dataset.train_owners[real == code])) >= FEWEST_PATIENTS
        if is_common and not (is_pair and level != (event or column.levels[1])):
            measured[f"{column.name} = {level}"] = _marked(real, code), _marked(made, code)
    for name, (before, after) in measured.items():
        if (mean := _mean(before)) is None:
            continue
        weighted, file, spread = _mean(before, support.weights), _mean(after), np.nanstd(before)
        decimals = int(np.clip(1 - np.floor(np.log10(spread or 1)), 1, 12))
        digits = ".1%" if column.is_category else f"z,.{decimals}f"
        texts = tuple("–" if v is None else format(v, digits) for v in (mean, weighted, file))
        moved = 0.0 if weighted is None else float(abs(weighted - mean) / (spread or 1))
        yield Line(name, role, mean, weighted, file, texts), moved


def _effect(export: ExportedFile, support: Support) -> Iterator[Line]:
    """The file's interval is widened as its note advises."""
    for found in export.protected.of(EFFECTS):
        outcome, lead = export.dataset.schema.needed_outcome(), found.lead
        real, made = (fit.estimates[lead] if fit else None for fit in (found.whole, found.table))
        if real is None:
            continue
        table = export.table
        patients = table[PATIENT].nunique() if PATIENT in table else len(table)
        factor = cohort_factor(patients, support.patients)
        wider = made and made.model_copy(update={"error": made.error * factor})
        before, after = real.interval(outcome.is_ratio), wider and wider.interval(outcome.is_ratio)
        name = f"{outcome.effect.capitalize()} of {found.terms[lead].words}"
        texts = str(before), "–", str(after or "–")
        yield Line(name, ANALYSIS, before.value, None, after.value if after else None, texts)


def _marked(codes: Floats, code: int) -> Floats:
    return np.where(np.isnan(codes), np.nan, codes == code)


def _mean(values: Floats, weights: Floats | None = None) -> float | None:
    known = ~np.isnan(values) * (1.0 if weights is None else weights)
    return float(np.nan_to_num(values) @ known / known.sum()) if known.any() else None
