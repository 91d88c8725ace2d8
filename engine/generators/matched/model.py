"""Fit a step for each field on those before it, and sample by taking the steps in turn."""

from dataclasses import dataclass, field

import numpy as np

from engine.data.encoding import Encoded
from engine.data.numeric import Floats
from engine.generators.matched.calibration import Calibration
from engine.generators.matched.categories import CategoryModel
from engine.generators.matched.correlations import Pairs, Variables, cross_sums
from engine.generators.matched.known import Known
from engine.generators.matched.limits import Limits
from engine.generators.matched.margins import Margin
from engine.generators.matched.numbers import NumberModel
from engine.generators.protocol import Training, Value

MOST_STUDIED_ROWS = 30_000
# Rows are drawn and calibrated in blocks, which keeps memory flat and time linear.
LARGEST_BLOCK = 20_000
# Ranks and correlations mean little in fewer rows, so a smaller sample is cut from this many.
SMALLEST_BLOCK = 50


@dataclass(frozen=True)
class Step:
    index: int
    margin: Margin
    model: NumberModel | CategoryModel
    limits: Limits
    calibration: Calibration


@dataclass(frozen=True)
class Matched:
    steps: list[Step]
    smallest_block: int
    facts: dict[str, Value] = field(default_factory=dict)

    def sample(self, rows: int, seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        sample = np.empty((max(rows, self.smallest_block), len(self.steps)), order="F")
        for block in np.array_split(sample, -(-len(sample) // LARGEST_BLOCK)):
            self._fill(block, rng)
        return sample[:rows]

    def _fill(self, block: Floats, rng: np.random.Generator) -> None:
        known = Known(len(block))
        width = sum(len(step.calibration.variables) for step in self.steps)
        powers, filled = np.empty((width, 3, len(block)), dtype=np.float32), 0
        for step in self.steps:
            present, variables = known.present(step.margin.field), step.calibration.variables
            values, redraw = step.limits.impose(known, *step.model.draw(known, rng))
            step.calibration.apply(values, present, redraw, powers[:filled], rng)
            powers[filled : filled + len(variables)] = variables.powers(values, present)
            filled += len(variables)
            known.add(step.index, step.margin, values)
            block[:, step.index] = values


def fit(table: Encoded, training: Training) -> Matched:
    rng = np.random.default_rng(training.seed)
    known = Known(len(table.values))
    # A random order makes any prefix of the rows a fair sample, however the file was sorted.
    shuffle = rng.permutation(known.rows)
    order, models = _order(table), []
    for index in order:
        values, present = table.values[shuffle, index], known.present(table.fields[index])
        rows = np.flatnonzero(present) if present.any() else np.arange(known.rows)
        margin = Margin.of(values[rows], table.fields[index])
        given = known, margin, values, rows, rows[:MOST_STUDIED_ROWS]
        # Boosting is slow, so it is kept for the field that classifiers will be asked to predict.
        model = (
            CategoryModel.fit(*given, boost=index == order[-1])
            if margin.is_discrete
            else NumberModel.fit(*given)
        )
        models.append((index, margin, model, Limits.fit(known, margin, values, rows)))
        known.add(index, margin, values)
    steps = [Step(*parts, aim) for parts, aim in zip(models, _calibrations(known), strict=True)]
    return Matched(steps, min(SMALLEST_BLOCK, known.rows))


def _order(table: Encoded) -> list[int]:
    """The user's order, but nominal fields first, as they are the hardest to predict and to
    calibrate, and the target last, so that its model sees every predictor."""

    def place(index: int) -> tuple[bool, int]:
        column = table.fields[index]
        return index == table.target, 0 if column.ordered else -len(column.labels)

    return sorted(range(len(table.fields)), key=place)


def _calibrations(real: Known) -> list[Calibration]:
    variables = [Variables.of(margin) for margin in real.margins.values()]
    presence = [real.present(margin.field) for margin in real.margins.values()]
    edges = np.cumsum([0, *map(len, variables)])
    sums = np.zeros((3, 3, edges[-1], edges[-1]))
    for start in range(0, real.rows, LARGEST_BLOCK):
        block = slice(start, start + LARGEST_BLOCK)
        parts = zip(variables, real.values.values(), presence, strict=True)
        powers = np.concatenate([own.powers(v[block], present[block]) for own, v, present in parts])
        sums += cross_sums(powers, powers)
    return [
        Calibration.fit(own, Pairs(sums[:, :, start:end, :start]))
        for own, start, end in zip(variables, edges, edges[1:], strict=False)
    ]
