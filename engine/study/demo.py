"""What a visitor to a demo may ask for, since one machine serves them all."""

from collections.abc import Sequence

from engine.errors import Refusal
from engine.generators.registry import GENERATORS
from engine.study.plan import Plan, work_seconds
from engine.study.sweep import Vary

MOST_ROWS = 12_000
MOST_COLUMNS = 31
MOST_EPOCHS = 1000
MOST_REPLICATES = 10
MOST_SECONDS = 600
"""Of one core, by the rough costs."""
MOST_SWEPT = {Vary.ROWS: MOST_ROWS, Vary.FEATURES: MOST_COLUMNS - 1, Vary.EPOCHS: MOST_EPOCHS}
UNAVAILABLE = ("great",)


def check_caps(plans: Sequence[Plan]) -> None:
    for plan in plans:
        _cap("rows", len(plan.dataset.train), MOST_ROWS)
        _cap("columns", plan.dataset.train.shape[1], MOST_COLUMNS)
    for one in (one for plan in plans for one in plan.work):
        cell = one.cell
        defaults = GENERATORS[cell.generator].resolve({}) if cell.is_generated else {}
        if cell.supplied or cell.generator in UNAVAILABLE or cell.settings != defaults:
            raise Refusal("The demo runs its quicker generators only, with their default settings.")
        _cap("epochs", cell.epochs or 0, MOST_EPOCHS)
        _cap("replicates", one.item.replicate, MOST_REPLICATES)
        _cap("rows", (cell.export and cell.export.rows) or 0, MOST_ROWS)
    if work_seconds(plans) > MOST_SECONDS:
        raise Refusal("That is too much work for the demo. Use fewer rows, epochs or generators.")


def _cap(name: str, asked: int, most: int) -> None:
    if asked > most:
        raise Refusal(f"The demo allows at most {most:,} {name}, not {asked:,}.")
