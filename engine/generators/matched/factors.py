"""What many columns share, as a few predictors.

Where every column goes with every other, a sparse regression picks a handful of them by chance,
and each pick describes the training patients. One factor says the same with a single weight.
"""

import numpy as np

from engine.data.numeric import Floats
from engine.generators.matched.known_fields import MOST_STUDIED_ROWS, KnownFields, stack

MOST_FACTORS = 8
# Of the largest eigenvalue that unrelated columns would give (Marchenko and Pastur 1967).
CLEAR = 1.5


def loadings_of(real: KnownFields, patients: int) -> Floats:
    """Find the principal axes of the inputs that stand clear of chance: factors × inputs."""
    inputs = stack(real.inputs, np.arange(min(real.rows, MOST_STUDIED_ROWS)))
    values, axes = np.linalg.eigh(inputs @ inputs.T / inputs.shape[1])
    clear = values > CLEAR * (1 + np.sqrt(len(inputs) / patients)) ** 2
    return axes[:, clear].T[::-1][:MOST_FACTORS]
