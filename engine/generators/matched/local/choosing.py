"""Which numbers of a table get a local model in place of the plain one."""

from collections.abc import Mapping

from engine.generators.matched.caution import Exposure
from engine.generators.matched.formulas import Formula
from engine.generators.matched.known_fields import Response
from engine.generators.matched.numbers import NumberModel
from engine.generators.matched.spikes import SpikedModel

# A local model keeps fine detail, which few patients, or many columns for each, would show through.
FEWEST_ROWS = 4000
FEWEST_PATIENTS_A_NUMBER = 400
# This many splits among its residuals show that the plain regression misses a lot.
FEWEST_SPLITS = 40
# Where its groups are larger, a forest's small leaves would hold more of the patients' chance
# detail than of real structure.
MOST_ROWS_A_SPLIT = 250
# Each takes seconds to fit.
MOST_FIELDS = 12


def in_need(
    models: Mapping[int, object], responses: Mapping[int, Response], exposure: Exposure
) -> list[int]:
    """List the fields whose plain models miss the most, if the table can afford better ones.

    A table of visits cannot: a patient's other visits would pass for unseen rows.
    """
    if exposure.patients < FEWEST_PATIENTS_A_NUMBER * exposure.numbers:
        return []
    splits = {
        index: _splits(models[index])
        for index, response in responses.items()
        if len(response.rows) >= FEWEST_ROWS and len(response.values) == exposure.patients
    }
    worst = sorted(splits, key=lambda index: -splits[index])[:MOST_FIELDS]
    return [
        index
        for index in worst
        if splits[index] >= max(FEWEST_SPLITS, len(responses[index].studied) / MOST_ROWS_A_SPLIT)
    ]


def _splits(model: object) -> int:
    """Count none for a model that keeps what a local one would not, such as a formula."""
    if isinstance(model, SpikedModel) and model.spike.index is None:
        if not isinstance(model.otherwise.centre, Formula):
            return len(model.whether.groups.splits) + _splits(model.otherwise)
    elif isinstance(model, NumberModel) and not isinstance(model.centre, Formula):
        return len(model.groups.splits)
    return 0
