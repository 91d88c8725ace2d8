"""Attribute inference: whether a table helps to guess its own patients' secrets above others'.

What holds for all such patients is the point of a table. Only the gain on members is a leak.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS, Column
from engine.data.neighbours import Index, Space, subsample
from engine.data.numeric import Floats
from engine.data.outsider import Outsider
from engine.methods.membership import Candidates, Guess, guess_of

MOST_ROWS = 10_000
MOST_PATIENTS = 1000
MOST_TERMS = 1000
RIDGE = 0.02


@dataclass(frozen=True)
class Inference:
    """The AUCs of guessing one column: its levels, or whether a number is in its upper half."""

    column: str
    members: float
    others: float
    error: float
    """Of their difference."""
    tried: int
    """Of so many guesses, this one gained most clearly."""

    @property
    def gain(self) -> float:
        return self.members - self.others


def infer(
    candidates: Candidates,
    columns: Sequence[Column],
    made: Floats,
    outsider: Outsider,
    rng: np.random.Generator,
) -> Inference | None:
    """Find the sensitive column that gives most away; None if too few patients can show it."""
    names = [column.name for column in columns]
    known = _places(names, outsider.known, but=outsider.sensitive)
    secrets = _places(names, outsider.sensitive, but=outsider.known)
    made = made[subsample(len(made), MOST_ROWS, rng)]
    # One row a patient, so that the standard errors count patients.
    sides = [
        side.rows[np.unique(side.owners, return_index=True)[1][:MOST_PATIENTS]]
        for side in (candidates.members, candidates.others)
    ]
    real = np.vstack(sides)
    if not known:
        return None
    guessers = [_regressions(candidates, made, real, known, secrets)]
    if outsider.known:
        guessers.append(_nearest_rows(candidates, columns, made, real, known, secrets))
    found = []
    for guesser in guessers:
        for secret, guessed in zip(secrets, guesser, strict=True):
            truth = candidates.features.answers(secret, real[:, secret])
            if pair := _accuracies(truth, guessed, len(sides[0])):
                found.append((names[secret], pair[0], pair[1]))
    inferences = [
        Inference(name, one.auc, other.auc, float(np.hypot(one.error, other.error)), len(found))
        for name, one, other in found
    ]
    return max(inferences, key=lambda one: one.gain / one.error, default=None)


def _places(names: list[str], chosen: Sequence[str], but: Sequence[str]) -> list[int]:
    return [i for i, name in enumerate(names) if name in (chosen or names) and name not in but]


def _regressions(
    candidates: Candidates, made: Floats, real: Floats, known: list[int], secrets: list[int]
) -> Iterator[Floats]:
    """Guess each secret by a ridge regression, fitted to the table, on the other known columns."""
    features = candidates.features
    seen, asked = (features.scores(rows) for rows in (made, real))
    owners = np.concatenate([np.full(seen[i].shape[1], i) for i in known])[:MOST_TERMS]
    x, new = (np.hstack([blocks[i] for i in known])[:, :MOST_TERMS] for blocks in (seen, asked))
    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    x, new = (x - centre) / spread, (new - centre) / spread
    inverse = np.linalg.inv(x.T @ x / len(x) + RIDGE * np.eye(len(owners)))
    for secret in secrets:
        answers = features.answers(secret, made[:, secret])
        given = ~np.isnan(answers)
        y = np.where(given, answers - np.nansum(answers, axis=0) / given.sum(axis=0).clip(1), 0)
        weights, own = inverse @ (x.T @ y), owners == secret
        # The fit without the secret's own terms follows from the one inverse.
        weights -= inverse[:, own] @ np.linalg.solve(inverse[np.ix_(own, own)], weights[own])
        yield new @ weights


def _nearest_rows(
    candidates: Candidates,
    columns: Sequence[Column],
    made: Floats,
    real: Floats,
    known: list[int],
    secrets: list[int],
) -> Iterator[Floats]:
    """Guess each secret from the table's rows that are nearest on the known columns."""
    space = Space([columns[i] for i in known], real[:, known])
    points, groups = np.unique(space.place(made[:, known]), axis=0, return_inverse=True)
    nearest = Index(points).nearest(space.place(real[:, known])).point
    for secret in secrets:
        answers = np.nan_to_num(candidates.features.answers(secret, made[:, secret]), nan=0.5)
        sums = np.zeros((len(points), answers.shape[1]))
        np.add.at(sums, groups, answers)
        yield (sums / np.bincount(groups)[:, None])[nearest]


def _accuracies(truth: Floats, guessed: Floats, members: int) -> list[Guess]:
    """Give each side's mean AUC over the questions that enough patients answer either way."""
    sides = slice(members), slice(members, None)
    found = []
    for answers, guesses in zip(truth.T, guessed.T, strict=True):
        groups = [[guesses[side][answers[side] == answer] for answer in (1, 0)] for side in sides]
        if min(len(group) for pair in groups for group in pair) >= FEWEST_PATIENTS:
            found.append([guess_of(*pair) for pair in groups])
    return [
        Guess(float(np.mean([g.auc for g in side])), float(np.mean([g.error for g in side])))
        for side in zip(*found, strict=True)
    ]
