"""A dataset's formulas and rules: the user's own, and those that its training rows show."""

from dataclasses import replace

from engine.data.columns import FEWEST_PATIENTS, find_name
from engine.data.dataset import Dataset
from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.readers.raw_table import Remark, counted
from engine.rules.formulas.search import find_formulas
from engine.rules.stated import read_stated
from engine.wording import listed

MOST_NAMED = 12


def with_rules(dataset: Dataset, choices: Choices) -> tuple[Dataset, list[Remark]]:
    """Put them into its schema, and say what the user should know of them."""
    schema, names = dataset.schema, [column.name for column in dataset.schema.columns]
    barred = [find_name(name, names) or name for name in choices.not_computed]
    if unknown := [name for name in barred if name not in names]:
        raise Refusal(f"not_computed may name {listed(names, 30)}; got {listed(unknown)}.")
    real = dataset.joined() if choices.rules else dataset
    stated = read_stated(choices.rules, real.train, schema.used)
    formulas = find_formulas(dataset, stated.formulas, barred)
    remarks = [
        Remark(
            f"Some real rows break the rule “{statement}”. An export still obeys it.",
            f"They are {counted(rows, 'rows')}.",
        )
        for statement, rows in stated.breaches.items()
    ]
    # That a few patients break a rule says something of them, so it is not stored.
    stored = [
        remark
        for remark, rows in zip(remarks, stated.breaches.values(), strict=True)
        if rows >= FEWEST_PATIENTS and not dataset.is_linked
    ]
    if computed := list(dict.fromkeys(formula.column for formula in formulas)):
        note = f"Computed from other columns: {listed(computed, MOST_NAMED)}."
        remarks.append(Remark(note, "; ".join(f.sentence.rstrip(".") for f in formulas) + "."))
        stored.append(remarks[-1])
    notes = (*schema.notes, *(remark.note for remark in stored))
    update = {"formulas": formulas, "checks": stated.checks, "notes": notes}
    return replace(dataset, schema=schema.model_copy(update=update)), remarks
