"""The note that goes with an exported table."""

from collections.abc import Sequence

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset


def recipient_note(
    dataset: Dataset, rows: int, generator: str, verdict: str, remarks: Sequence[str]
) -> str:
    """Say in plain text that the table is synthetic, and what its analyst must allow for."""
    real = len(dataset.train)
    patients = len(np.unique(dataset.train_owners))
    paragraphs = [
        f"This table is synthetic. Synthscope's generator {generator} made its {rows:,} rows "
        f"after learning from {real:,} real rows. No row is meant as a patient's record, and any "
        "finding should be confirmed on the real data.",
        f"Multiply standard errors computed from it by {np.sqrt(1 + rows / real):.2f}, which is "
        f"sqrt(1 + {rows}/{real}). More synthetic rows add no evidence.",
        f"Values and categories held by fewer than {FEWEST_PATIENTS} patients were blurred or "
        "left out, and extremes were capped, so do not study minima, maxima or rare groups in it. "
        "This lowers the risk to patients, but is no guarantee of anonymity: do not try to "
        "identify anyone.",
    ]
    if patients < real:
        paragraphs.append(
            f"The real rows came from {patients:,} patients. The synthetic rows are not linked by "
            "patient, and the factor above does not allow for repeated measurements."
        )
    paragraphs.append("\n".join([f"{verdict}.", *(f"- {remark}" for remark in remarks)]))
    return "\n\n".join(paragraphs) + "\n"


def noise_warning(dataset: Dataset, rows: int, noise: float) -> str:
    """Say that margins were moved by `noise` standard errors, which more rows do not undo."""
    factor = np.sqrt(1 + rows / len(dataset.train) * (1 + noise**2))
    return (
        "The real table has few patients for its columns. To hide them, shares and averages were "
        f"moved at random, by about {noise:.1f} times their sampling error. For a share or an "
        f"average, multiply the standard error by {factor:.2f} in all."
    )
