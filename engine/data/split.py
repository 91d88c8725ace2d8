"""The 80/20 split: stratified by class, with each patient's rows on one side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers
from engine.keys import derive_seed

ONE_IN = 5


def held_out(classes: Floats, patients: Integers, seed: int) -> Booleans:
    """Mark the test rows: those of every fifth patient, shuffled within classes.

    A patient counts under the rarest class of their rows, and a gap is a class of its own. Every
    class keeps a patient in the training rows.
    """
    codes, _ = pd.factorize(classes, use_na_sentinel=False)
    rarity = np.bincount(codes).argsort(kind="stable").argsort()[codes]
    strata = np.full(patients.max() + 1, rarity.max())
    np.minimum.at(strata, patients, rarity)
    order = np.random.default_rng(derive_seed(seed, "split")).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    chosen = np.zeros(len(strata), bool)
    chosen[order[ONE_IN // 2 :: ONE_IN]] = True
    for lost in np.setdiff1d(codes, codes[~chosen[patients]]):
        chosen[patients[np.argmax(codes == lost)]] = False
    return chosen[patients]


def sparing_levels(test: Booleans, groups: Integers, columns: Sequence[Floats]) -> Booleans:
    """Give back to training the groups without which a common level would be rare there.

    A column with so many such levels that half the test rows would go is passed over.
    """
    fewest = test.sum() / 2
    for numbers in columns:
        codes, _ = pd.factorize(numbers, use_na_sentinel=False)
        everywhere, training = np.bincount(codes), np.bincount(codes, weights=~test)
        lost = (everywhere >= FEWEST_PATIENTS) & (training < FEWEST_PATIENTS)
        spared = test & ~np.isin(groups, groups[lost[codes]])
        test = spared if spared.sum() >= fewest else test
    return test
