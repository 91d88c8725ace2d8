"""A training that goes on from a checkpoint gives the tables of an undisturbed one."""

import numpy as np
import pytest

from tests.generators.helpers import encode, fit
from tests.tables import clinic


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ctgan", {}),
        ("tvae", {}),
        pytest.param("copulagan", {}, marks=pytest.mark.slow),
        ("tabula", {}),
        ("tabula", {"epochs": 3}),
        ("diffusion", {}),
        ("great", {"epochs": 1}),
    ],
)
def test_a_resumed_training_repeats_no_update_and_draws_the_same_rows(request, name, settings):
    table, checkpoints, whole, rest = encode(clinic(100), name == "great"), {}, [], []
    if name == "great":
        settings = settings | {"model": request.getfixturevalue("tiny_language_model")(table)}

    def keep(take):
        if len(whole) % 50 == 3:
            checkpoints[len(whole)] = take()

    options = {"settings": settings, "rungs": (5,)}
    undisturbed = fit(name, table, report=whole.append, offer=keep, **options)
    done = max(checkpoints)
    resumed = fit(name, table, report=rest.append, checkpoint=checkpoints[done], **options)
    assert rest == whole[done:]
    np.testing.assert_array_equal(resumed.sample(50, seed=1), undisturbed.sample(50, seed=1))
    assert resumed.facts == undisturbed.facts
