"""Fit a model for each field on those before it, and sample by drawing the fields in turn."""

import zlib
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Protocol

import numpy as np

from engine.data.encoder import Encoded
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats
from engine.data.regressions.swapping import FEWEST_ROWS, FEWEST_SPARES
from engine.generators.matched.aims import all_pairs, powers, shrunk
from engine.generators.matched.calibration import Calibration, Earlier
from engine.generators.matched.categories import CategoryModel
from engine.generators.matched.caution import Exposure
from engine.generators.matched.correlations import Variables
from engine.generators.matched.factors import loadings_of
from engine.generators.matched.follow_up import FollowUpModel, PlainModel
from engine.generators.matched.keeping import Keeping
from engine.generators.matched.known_fields import (
    MOST_STUDIED_ROWS,
    KnownFields,
    Learning,
    Redraw,
    Response,
)
from engine.generators.matched.limits import Limits
from engine.generators.matched.local.choosing import in_need
from engine.generators.matched.margins import FEW_LEVELS, Margin
from engine.generators.matched.numbers import NumberModel
from engine.generators.matched.regression_aim import RegressionAim
from engine.generators.matched.spikes import SpikedModel, find_spike
from engine.generators.protocol import Training, Value

# Rows are drawn and calibrated in blocks, which keeps memory flat and time linear.
LARGEST_BLOCK = 20_000
# Ranks and correlations mean little in fewer rows, so a smaller sample is cut from this many.
SMALLEST_BLOCK = FEWEST_ROWS
ATTEMPTS = 4
# A squared error, in units of sampling variance, that is not worth another attempt.
ENOUGH = 0.25
FEWEST_ROWS_TO_LEARN_A_CLASS = 40
FEWEST_PAIRED_ROWS = 10
FEWEST_TRIAL_ROWS, TRIAL_ROWS = 1000, 5000
# Of the class's own share.
TOLERABLE_CLASS_MISS = 0.08
# The model's own correlations come from a draw of up to this many times the real rows.
MODELLED = 20
MOST_MODELLED_CELLS = 1_000_000


class FieldModel(Protocol):
    def draw(
        self, known: KnownFields, present: Booleans, rng: np.random.Generator
    ) -> tuple[Floats, Redraw]: ...


@dataclass(frozen=True)
class Part:
    """How one field is drawn from those before it."""

    index: int
    margin: Margin
    model: FieldModel
    limits: Limits

    def draw(self, known: KnownFields, rng: np.random.Generator) -> tuple[Floats, Redraw]:
        present = known.present(self.margin.field)
        return self.limits.impose(known, *self.model.draw(known, present, rng))


@dataclass(frozen=True)
class Matched:
    parts: list[Part]
    calibrations: list[Calibration]
    loadings: Floats
    smallest_block: int
    facts: dict[str, Value] = field(default_factory=dict)
    keeping: Keeping | None = None

    def sample(self, rows: int, seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        sample = np.empty((max(rows, self.smallest_block), len(self.parts)), order="F")
        for block in np.array_split(sample, -(-len(sample) // LARGEST_BLOCK)):
            block[:] = self._kept(self._best_block(len(block), rng), rng)
        return sample[:rows]

    def _kept(self, block: Floats, rng: np.random.Generator) -> Floats:
        if self.keeping is None:
            return block
        spares = _uncalibrated(self.parts, max(len(block), FEWEST_SPARES), self.loadings, rng)
        variables = {
            part.index: calibration.variables
            for part, calibration in zip(self.parts, self.calibrations, strict=True)
        }
        return self.keeping.apply(block, spares.matrix(), variables, rng)

    def _best_block(self, rows: int, rng: np.random.Generator) -> Floats:
        """A target that the other fields nearly decide has few rows to redraw, and may miss its
        correlations however it tries. Other predictors are then its only remedy."""
        attempts = []
        for _ in range(ATTEMPTS):
            block, errors = self._draw_block(rows, rng)
            attempts.append((sum(errors), block))
            if errors[-1] <= sum(errors[:-1]) + ENOUGH / rows:
                break
        return min(attempts, key=lambda attempt: attempt[0])[1]

    def _draw_block(self, rows: int, rng: np.random.Generator) -> tuple[Floats, list[float]]:
        """The rows, and the error that each field's calibration left."""
        known, errors = KnownFields(rows, self.loadings), []
        earlier = Earlier(rows, sum(len(one.variables) for one in self.calibrations))
        for part, calibration in zip(self.parts, self.calibrations, strict=True):
            present = known.present(part.margin.field)
            values, redraw = part.draw(known, rng)
            errors.append(calibration.apply(values, present, redraw, earlier, rng))
            earlier.add(calibration.variables.powers(values, present))
            known.add(part.index, part.margin, values)
        return known.matrix(), errors


def _uncalibrated(
    parts: list[Part], rows: int, loadings: Floats, rng: np.random.Generator
) -> KnownFields:
    known = KnownFields(rows, loadings)
    for part in parts:
        known.add(part.index, part.margin, part.draw(known, rng)[0])
    return known


def fit(table: Encoded, training: Training) -> Matched:
    """Fit the fields in turn, with the target first if a trial with it last misses a class.

    A class that needs many predictors to agree at once (every test normal) then comes out too rare.
    """
    order, seed = _order(table), training.seed
    model = _fit_in_order(table, order, seed)
    if (
        order[-1] == table.target
        and table.fields[order[-1]].is_category
        and _misses_a_class(model, table, seed)
    ):
        return _fit_in_order(table, [order[-1], *order[:-1]], seed)
    return model


def _misses_a_class(model: Matched, table: Encoded, seed: int) -> bool:
    real = table.values[:, table.target].astype(int)
    shares, rows = np.bincount(real) / len(real), min(len(real), TRIAL_ROWS)
    tolerated = np.maximum(np.sqrt(shares * (1 - shares) / rows), TOLERABLE_CLASS_MISS * shares)

    def misses(drawn: Floats) -> bool:
        made = np.bincount(drawn[:, table.target].astype(int), minlength=len(shares))
        return bool((np.abs(made / len(drawn) - shares) > tolerated).any())

    # Calibration is most of a draw's time, and is only needed where the plain draw misses.
    rng = np.random.default_rng(seed)
    plain = _uncalibrated(model.parts, max(rows, FEWEST_TRIAL_ROWS), model.loadings, rng)
    return misses(plain.matrix()) and misses(model.sample(rows, seed))


def _fit_in_order(table: Encoded, order: list[int], seed: int) -> Matched:
    """Fit the fields of `order`, and then any follow-up time."""
    real, exposure = KnownFields(len(table.values)), Exposure.of(table)
    # A random order makes any prefix of the rows a fair sample, however the file was sorted.
    shuffle = np.random.default_rng(seed).permutation(real.rows)
    patients = shuffle if table.patients is None else table.patients[shuffle]
    # The seed is printed in reports. Mixed with the real rows, it cannot be used to undo the noise.
    rng = np.random.default_rng([seed, zlib.crc32(table.values.T.ravel().data)])
    responses = {}
    for index in [*order, *_follow_up(table)]:
        values, present = table.values[shuffle, index], real.present(table.fields[index])
        rows = np.flatnonzero(present) if present.any() else np.arange(real.rows)
        caution = exposure.caution(is_target=index in (table.target, table.time))
        learning = Learning(caution, patients, rng)
        responses[index] = learning.response(table.fields[index], values, rows)
        real.add(index, responses[index].margin, values)
    trust = [response.learning.caution.trust for response in responses.values()]
    loadings = loadings_of(real, exposure.patients) if min(trust) < 1 else None
    known, parts = KnownFields(real.rows, loadings), []
    for index, response in responses.items():
        model: FieldModel
        if index == table.time and table.target is not None:
            model = FollowUpModel.fit(known, response, table.target, _fit_field)
        else:
            model = _fit_field(known, response, last=index == order[-1])
        parts.append(Part(index, response.margin, model, Limits.fit(known, response)))
        known.add(index, response.margin, response.values)
    needy = in_need({part.index: part.model for part in parts}, responses, exposure)
    local = _local_models(parts, needy, responses, known.loadings) if needy else {}
    parts = [replace(part, model=local.get(part.index, part.model)) for part in parts]
    variables = Variables.of_all(known.margins.values())
    regression = _regression(known, variables)
    # Where calibration aims at the logistic regression already, no rows need be traded for it.
    keeping = Keeping.fit(table, with_main_effects=regression is None)
    calibrations = _calibrations(known, parts, variables, trust, exposure, rng)
    calibrations[-1] = replace(calibrations[-1], regression=regression)
    facts: dict[str, Value] = {"margin_noise": round(exposure.blur.noise, 2)}
    facts |= {"local_models": len(local)} if local else {}
    facts |= keeping.facts if keeping else {}
    smallest = min(SMALLEST_BLOCK, known.rows)
    return Matched(parts, calibrations, known.loadings, smallest, facts, keeping)


def _fit_field(known: KnownFields, response: Response, *, last: bool = False) -> PlainModel:
    if response.margin.is_discrete:
        # Boosting is slow, so it is kept for the field that classifiers will be asked to predict.
        return CategoryModel.fit(known, response, boost=last)
    if spike := find_spike(known, response):
        return SpikedModel.fit(known, response, spike)
    return NumberModel.fit(known, response)


def _local_models(
    parts: list[Part], chosen: list[int], responses: dict[int, Response], loadings: Floats
) -> dict[int, FieldModel]:
    # Its loops are compiled on import, which a small table should not wait for.
    from engine.generators.matched.local.contest import challenger

    known, models = KnownFields(len(responses[chosen[0]].values), loadings), dict[int, FieldModel]()
    for part in parts:
        response = responses[part.index]
        if part.index in chosen and (model := challenger(known, response, _fit_field)):
            models[part.index] = model
        known.add(part.index, part.margin, response.values)
    return models


def _follow_up(table: Encoded) -> list[int]:
    """The time's field, after that of its gaps."""
    if table.time is None:
        return []
    flag = table.fields[table.time].gap_flag
    return [table.time] if flag is None else [flag, table.time]


def _order(table: Encoded) -> list[int]:
    """The user's order, but nominal fields first, as they are the hardest to predict and calibrate.

    The target goes last, so that its model sees every predictor. If all its classes but one are
    small, no classifier could learn them, and it goes first for the others to follow.
    """
    widths = [0 if column.ordered else len(column.labels) for column in table.fields]
    order = sorted(range(len(widths)), key=lambda index: -widths[index])
    order = [index for index in order if index not in _follow_up(table)]
    target = table.target
    if target is None:
        # Where no target is named, a category at the end of the table is usually the outcome.
        if not 2 <= len(table.fields[-1].labels) <= FEW_LEVELS:
            return order
        target = len(widths) - 1
    order.remove(target)
    if not table.fields[target].is_category:
        return [*order, target]
    sizes = np.bincount(table.values[:, target].astype(int))[: table.fields[target].gap_code]
    learnable = (sizes >= FEWEST_ROWS_TO_LEARN_A_CLASS).sum() > 1
    return [*order, target] if learnable else [target, *order]


def _calibrations(
    real: KnownFields,
    parts: list[Part],
    variables: list[Variables],
    trust: list[float],
    exposure: Exposure,
    rng: np.random.Generator,
) -> list[Calibration]:
    widths, observed = list(map(len, variables)), all_pairs(real, variables)
    aims = observed.correlations
    if min(trust) < 1 < sum(widths):
        affordable = max(MOST_MODELLED_CELLS // sum(widths), real.rows)
        rows = min(affordable, MODELLED * real.rows, LARGEST_BLOCK)
        draw = _uncalibrated(parts, rows, real.loadings, rng)
        modelled, visits = all_pairs(draw, variables), real.rows / exposure.patients
        aims = shrunk(observed, modelled, np.repeat(trust, widths), exposure.axes, visits)
    aimed = observed.varies & (observed.counts >= FEWEST_PAIRED_ROWS)
    return [
        Calibration.fit(own, aims[start:end, :start], aimed[start:end, :start], exposure.slack)
        for own, (start, end) in zip(variables, pairwise(np.cumsum([0, *widths])), strict=True)
    ]


def _regression(real: KnownFields, variables: list[Variables]) -> RegressionAim | None:
    last = variables[-1]
    if len(last) == 1 and len(last.margin.field.labels) == 2:
        return RegressionAim.fit(powers(real, variables, slice(MOST_STUDIED_ROWS)))
    return None
