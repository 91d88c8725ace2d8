"""The privacy scores again, with each patient's whole course as one row."""

from functools import lru_cache

from engine.data.courses import PATIENT
from engine.data.dataset import Dataset
from engine.data.profiles import Profiles
from engine.scores.family import Family, Score, Scores, Scoring
from engine.scores.privacy import COPYING, MEMBERSHIP, PRIVACY, Privacy

PATIENT_COPYING, PATIENT_MEMBERSHIP = (
    Score(
        f"patient_{score.name}",
        f"{score.title}, whole patients",
        f"{score.title}, with each patient's baseline and courses taken together.",
        score.better,
        score.digits,
        score.ideal,
    )
    for score in (COPYING, MEMBERSHIP)
)


class PatientPrivacy(Scores):
    profiles: Privacy | None = None
    """None where the table's rows are not linked by patient."""

    @property
    def patient_copying(self) -> float | None:
        return self.profiles.copying if self.profiles else None

    @property
    def patient_membership_auc(self) -> float | None:
        return self.profiles.membership_auc if self.profiles else None


@lru_cache(maxsize=2)
def _real(dataset: Dataset) -> Dataset:
    return Profiles.of(dataset).dataset()


def _compute(scoring: Scoring) -> PatientPrivacy:
    if PATIENT not in scoring.table:
        return PatientPrivacy()
    table = Profiles.of(scoring.dataset).table(scoring.table)
    found = PRIVACY.compute(Scoring(_real(scoring.dataset), table, scoring.seed))
    return PatientPrivacy(profiles=found)


PATIENT_PRIVACY = Family(
    name="patient_privacy",
    result=PatientPrivacy,
    compute=_compute,
    scores=(PATIENT_COPYING, PATIENT_MEMBERSHIP),
    seconds=PRIVACY.seconds,
    width=PRIVACY.width,
    version=PRIVACY.version,
    of_real=False,
    suits=lambda schema: bool(schema.patient),
)
