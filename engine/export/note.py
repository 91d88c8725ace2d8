"""The note that goes with an exported table."""

from collections.abc import Sequence

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.data.outcome import Outcome, Survival


def recipient_note(
    dataset: Dataset,
    rows: int,
    generator: str,
    advice: Sequence[str],
    verdict: str,
    remarks: Sequence[str],
) -> str:
    """Say in plain text that the table is synthetic, and what its analyst must allow for."""
    real = len(dataset.train)
    patients = len(np.unique(dataset.train_owners))
    paragraphs = [
        f"This table is synthetic. Synthscope's generator {generator} made its {rows:,} rows "
        f"after learning from {real:,} real rows. No row is meant as a patient's record, and any "
        "finding should be confirmed on the real data.",
        " ".join([*_outcome(dataset.schema.outcome), *advice]),
        f"Values and categories held by fewer than {FEWEST_PATIENTS} patients were blurred or "
        "left out, and extremes were capped, so do not study minima, maxima or rare groups in it. "
        "This lowers the risk to patients, but is no guarantee of anonymity: do not try to "
        "identify anyone.",
    ]
    if patient := dataset.schema.patient:
        order = f", in order of {dataset.schema.visit}" if dataset.schema.visit else ""
        paragraphs.append(
            f"The real rows came from {patients:,} patients. Rows with the same {patient} are one "
            f"made-up patient's{order}. Those numbers are new, and stand for no real person."
        )
    elif patients < real:
        paragraphs.append(
            f"The real rows came from {patients:,} patients. The synthetic rows are not linked by "
            "patient, and the advice on standard errors does not allow for repeated measurements."
        )
    paragraphs.append("\n".join([f"{verdict}.", *(f"- {remark}" for remark in remarks)]))
    return "\n\n".join(paragraphs) + "\n"


def _outcome(outcome: Outcome | None) -> list[str]:
    """The advice speaks of the outcome, and the file does not show which column that is."""
    if outcome is None:
        return []
    if isinstance(outcome, Survival):
        return [f"The outcome is {outcome.name}, with {outcome.time.name} as the follow-up time."]
    return [f"The outcome is {outcome.name}."]


def courses_advice(rows: int, real_rows: int, noise: float) -> list[str]:
    """Say what to do to standard errors where patients have several rows."""
    said = [
        "Use a method that allows for several rows of one patient, such as a mixed model, and "
        f"multiply its standard errors by {cohort_factor(rows, real_rows):.2f}. That errs on the "
        "wide side for a column's mean slope. More synthetic rows add no evidence."
    ]
    if noise:
        said.append(
            "To hide the few real patients, baseline shares and averages were moved at random: for "
            f"those, multiply by about {cohort_factor(rows, real_rows / (1 + noise**2)):.2f}."
        )
    return said


def cohort_factor(rows: int, effective: float) -> float:
    """Give the factor for a cohort, which is picked at random whatever its generator holds."""
    return float(np.sqrt(1 + rows / effective))


def cohort_advice(rows: int, effective: float, noise: float) -> list[str]:
    """Say what the cohort rests on, and what that does to standard errors.

    `noise` is by how many of them the generator moved the margins, which more rows do not undo.
    """
    said = [
        f"This cohort rests on the equivalent of {effective:,.0f} real patients.",
        f"Multiply standard errors computed from it by about {cohort_factor(rows, effective):.2f}, "
        f"which is sqrt(1 + {rows}/{effective:.0f}). More synthetic rows add no evidence.",
        "That allows for chance alone: the generator may also weaken or distort effects.",
    ]
    if noise:
        said.append(
            "To hide the few real patients, shares and averages were moved at random: for those, "
            f"multiply by about {cohort_factor(rows, effective / (1 + noise**2)):.2f} instead."
        )
    return said
