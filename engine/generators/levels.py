"""A nominal predictor as one number, for models that split or weigh numbers alone."""

import numpy as np

from engine.data.numeric import Floats, Integers


def level_positions(codes: Integers, outcome: Floats, *, nominal: bool) -> Floats:
    """Place a predictor's levels on a line, so that a threshold splits them as a subset would.

    By the outcome's mean (Breiman et al. 1984) or, for a `nominal` outcome, along the first
    principal component of the class shares (Coppersmith, Hong and Hosking 1999).
    """
    counts = np.maximum(np.bincount(codes), 1)
    if not nominal:
        return np.bincount(codes, outcome) / counts
    shares = np.zeros((len(counts), int(outcome.max()) + 1))
    np.add.at(shares, (codes, outcome.astype(int)), 1 / counts[codes])
    shares -= counts @ shares / counts.sum()
    return shares @ np.linalg.eigh((shares.T * counts) @ shares)[1][:, -1]
