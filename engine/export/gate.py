"""The checks that an export must pass: its rehearsal's, and those of the file's own rows."""

from dataclasses import dataclass, replace

import numpy as np

from engine.data.training_lean import ALARM_ERRORS, NEAR_COPIES_THAT_MATTER
from engine.export.parts import Parts
from engine.scores.privacy import CHANCE_MATCHES, UNIQUE_MATCHES
from engine.study.results import CellResult, Results
from engine.verdict.copying import MOST_CHANCE_MATCHES
from engine.verdict.findings import checks_of
from engine.verdict.privacy_checks import Check, Checks, Mark
from engine.verdict.scoreboard import under_five

OWN_ROWS = "The file's own rows"


@dataclass(frozen=True)
class RehearsedChecks(Checks):
    own_rows: Check
    """It can fail too."""

    @property
    def all(self) -> list[Check]:
        return [*super().all, self.own_rows]


def checks_of_export(results: Results, parts: Parts) -> Checks:
    """Judge privacy. `results` are the run's, as they may be shown."""
    checks = checks_of(results, parts.tested)
    if not parts.is_rehearsed:
        return checks
    if _keeps_matches(parts.file) and not _keeps_matches(parts.tested):
        # The rehearsal lost the very rows that would show what the file has kept.
        copying = checks_of(results, parts.made.untouched).copying
        checks = replace(checks, copying=copying) if copying.mark is Mark.FAIL else checks
    return RehearsedChecks(**vars(checks), own_rows=_own_rows(results, parts))


def _keeps_matches(result: CellResult) -> bool:
    return any(r.making.changes and r.making.changes.matches_are_common for r in result.replicates)


def _own_rows(results: Results, parts: Parts) -> Check:
    """Hold the file's matches with all patients to the rate that the rehearsal's checks judged."""
    made, patients = parts.file.mean(UNIQUE_MATCHES), results.patients
    if made is None:
        return Check(OWN_ROWS, Mark.FAIL, "They have not been compared with the patients.")
    if not made:
        return Check(OWN_ROWS, Mark.PASS, "None equals a row that one patient alone has.")
    rate = max(parts.tested.mean(score) or 0 for score in (CHANCE_MATCHES, UNIQUE_MATCHES))
    # More patients offer more rows to hit, at most in proportion.
    expected = min(rate * parts.own.train_rows / results.train_rows, 1)
    error = np.sqrt(made * (1 - made) * (1 / parts.rows + 1 / results.train_rows))
    share = under_five(UNIQUE_MATCHES, made, min(patients.train, parts.rows))
    said = f"Of its rows, {share or UNIQUE_MATCHES.text(made)} equal one patient's"
    if made - expected > max(ALARM_ERRORS * error, NEAR_COPIES_THAT_MATTER) or (
        made - ALARM_ERRORS * error > MOST_CHANCE_MATCHES
    ):
        return Check(OWN_ROWS, Mark.FAIL, f"{said}, clearly more than chance explains.")
    return Check(OWN_ROWS, Mark.PASS, f"{said}, as the rehearsal and chance lead one to expect.")
