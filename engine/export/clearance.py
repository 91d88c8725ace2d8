"""The verdict on one exported file: whether it may leave, and what its reader must know."""

from dataclasses import dataclass, replace

from scipy.special import ndtri

from engine.export.gate import checks_of_export
from engine.export.parts import Parts
from engine.scores.privacy import MEMBERSHIP
from engine.study.results import CellResult, Results
from engine.verdict.courses import CourseCheck
from engine.verdict.effects import EffectCheck
from engine.verdict.findings import TOO_FEW, Findings, examine
from engine.verdict.privacy_checks import Checks, Mark

COMFORTABLE_AUC = 0.58


@dataclass(frozen=True)
class Clearance:
    checks: Checks
    faults: tuple[str, ...]
    """Each makes the file unfit to analyse, though it may leave."""
    warnings: tuple[str, ...]
    remedy: str
    """What would pass, for a file that fails."""
    basis: str = ""
    """Which checks and scores are a rehearsal's, if any."""
    finding: str | None = None
    """What became of the effect that matters most, unless a remark says so."""
    is_sure: bool = True
    """Whether there are patients enough, and no doubt about its effects."""

    @property
    def passes(self) -> bool:
        return not self.checks.marked(Mark.FAIL)

    @property
    def is_checked(self) -> bool:
        return self.passes and not self.checks.doubts

    @property
    def headline(self) -> str:
        if not self.passes:
            return "This file fails a privacy check, and may not leave"
        if self.checks.doubts:
            start = "This file's privacy could not be fully checked"
            return f"{start}, and it is not good enough" if self.faults else start
        if self.faults:
            return "This file passes the privacy checks, but is not good enough"
        if self.checks.marked(Mark.WARNING):
            return "This file may leave, with a warning about privacy"
        return "This file passes the privacy checks"

    @property
    def remarks(self) -> tuple[str, ...]:
        """List all but the checks that it passes."""
        unclear = self.checks.marked(Mark.FAIL, Mark.WARNING, Mark.CANNOT_TELL)
        return (*(check.sentence for check in unclear), *self.faults, *self.warnings)


def clear(results: Results, own: Results, parts: Parts, more: list[str]) -> Clearance:
    """Judge an export. `more` are warnings about how it was made.

    `results` are the run's and `own` the file's, both as they may be shown.
    """
    checks = checks_of_export(results, parts)
    found = _findings(results, own, parts)
    said, finding = (*found.faults, *found.warnings), found.effects.finding
    return Clearance(
        checks,
        found.faults,
        (*found.warnings, *more),
        _remedy(own, parts.tested, checks) if checks.marked(Mark.FAIL) else "",
        parts.basis,
        " ".join(one for one in (found.courses.finding, finding) if one and one not in said)
        or None,
        found.is_sure,
    )


def _findings(results: Results, own: Results, parts: Parts) -> Findings:
    if parts.made.request.cohort:
        # It is meant to differ from the real rows, so the generator answers for its plain draw.
        found = examine(results, parts.made.untouched)
        faults = tuple(f"Before the cohort was changed: {fault}" for fault in found.faults)
        warnings = () if found.has_evidence else (TOO_FEW,)
        return replace(
            found, faults=faults, warnings=warnings, effects=EffectCheck(), courses=CourseCheck()
        )
    found = examine(own, parts.file)
    rehearsed = examine(results, parts.unseen()).faults if parts.is_rehearsed else ()
    return replace(found, faults=(*found.faults, *(f"In the rehearsal: {f}" for f in rehearsed)))


def _remedy(results: Results, result: CellResult, checks: Checks) -> str:
    """An outsider's lead grows with the columns, and shrinks with the root of the patients."""
    ways = []
    if result.cell.generator != "matched":
        ways.append("the generator matched, which keeps less of each patient")
    request = result.cell.export
    if request and (request.rows or 0) > results.train_rows:
        ways.append(f"no more than the {results.train_rows:,} rows that it learnt from")
    columns = len(results.schema.used)
    if checks.membership.mark is Mark.FAIL:
        excess = ndtri(min(result.mean(MEMBERSHIP) or 0, 0.99)) / ndtri(COMFORTABLE_AUC)
        if columns / excess >= 2:
            ways.append(f"about {columns / excess:.0f} of the {columns} columns")
        ways.append(f"a real table with about {excess**2:.0f} times the patients")
    else:
        ways.append("fewer columns, or a real table with more patients")
    return f"What should pass: {'; or '.join(ways)}."
