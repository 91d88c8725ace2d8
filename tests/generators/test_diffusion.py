import numpy as np
import pytest
from scipy.spatial import KDTree

from engine.data.encoder import Encoded, Field
from tests.generators.helpers import fit, numbers


def test_skew_a_pile_and_a_category_are_kept_with_what_they_depend_on():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=400)
    dose = rng.exponential(size=400) * (cause > 0.5)
    ward = np.digitize(cause + rng.normal(0, 0.3, 400), [-0.5, 1.3])
    fields = (*numbers(cause, dose).fields, Field("ward", ("a", "b", "c")))
    sample = fit("diffusion", Encoded(np.column_stack([cause, dose, ward]), fields)).sample(4000, 1)
    assert (sample[:, 1] == 0).mean() == pytest.approx((dose == 0).mean(), abs=0.05)
    assert ((sample[:, 1] > 0) == (sample[:, 0] > 0.5)).mean() > 0.88
    shares = [np.bincount(codes.astype(int)) / len(codes) for codes in (sample[:, 2], ward)]
    np.testing.assert_allclose(*shares, atol=0.04)
    ties = [np.corrcoef(*pair)[0, 1] for pair in (sample[:, [0, 2]].T, (cause, ward))]
    assert ties[0] == pytest.approx(ties[1], abs=0.06)


def test_a_small_table_of_noise_is_not_learnt_by_heart():
    seen, unseen = np.random.default_rng(0).normal(size=(2, 100, 12))
    reports = []
    model = fit("diffusion", numbers(*seen.T), report=reports.append)
    assert model.facts["updates"] < reports[-1].updates < 500

    def closer_to_seen(model):
        distances = [KDTree(real).query(model.sample(2000, 1))[0] for real in (seen, unseen)]
        return np.mean(np.less(*distances))

    # Columns drawn one by one hold no row, so their share is that of the margins alone.
    assert closer_to_seen(model) < closer_to_seen(fit("independent", numbers(*seen.T))) + 0.04


@pytest.mark.parametrize("labels", [(), ("a", "b")])
def test_a_tiny_table_of_one_column_trains(labels):
    table = Encoded(np.array([[0.0], [1], [0], [1], [1]]), (Field("x", labels),))
    assert fit("diffusion", table).sample(70, seed=1).shape == (70, 1)
