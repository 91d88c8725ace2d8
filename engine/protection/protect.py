"""What is done to a generator's rows before they may leave. See docs/privacy.md."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset, digest
from engine.data.numeric import Floats, Integers, from_matrix, to_matrix
from engine.data.regressions.swapping import FEWEST_ROWS, FEWEST_SPARES
from engine.errors import Refusal
from engine.keys import derive_seed
from engine.protection.quotas import Classes, apportion, within
from engine.protection.request import Changes, ExportRequest, check_rows
from engine.protection.restoring import restore
from engine.protection.screening import Fate, Screen, Screened

Draw = Callable[[int, int], pd.DataFrame]

MOST_DRAWS = 20
MOST_DRAWN_A_ROW = 100
FEWEST_JUDGED = 1000
"""Whether a generator copies is judged on this many rows, however few are exported."""
MOST_SPARES = 20_000
LARGEST_BATCH = 50_000
OVERSAMPLING = 2
"""Where rows are capped, a class may get this many times its rows under the cap."""


@dataclass(frozen=True, eq=False)
class Protected:
    table: pd.DataFrame
    first_draw: pd.DataFrame
    """Untouched, so it must never leave. With class shares, the first rows drawn of each class."""
    changes: Changes


def protect(dataset: Dataset, draw: Draw, request: ExportRequest, seed: int) -> Protected:
    """Gather rows of `draw(rows, seed)` that are fit to leave, or refuse and say what to do."""
    columns, trained = dataset.schema.used, len(dataset.train)
    rows = request.rows or trained
    classes = Classes(dataset)
    shares = None if request.class_shares is None else classes.shares(request.class_shares)
    check_rows(rows, len(columns))
    if not classes.allowed.any():
        raise Refusal(f"No class has {FEWEST_PATIENTS} patients, so no row can be protected.")
    # The seed is printed in reports. Mixed with the real rows, it cannot be used to undo the noise.
    secret = derive_seed(seed, digest(dataset.train))
    screen = Screen(dataset, classes, request.waived_rules, rows, secret)
    _check_size(rows, screen.matcher.most_rows, shares, classes)

    def sample(count: int, number: int) -> Floats:
        return to_matrix(draw(count, derive_seed(seed, number) if number else seed), columns)

    first = screen.run(sample(rows, 0))
    judged = min(trained, FEWEST_JUDGED)
    screen.refuse_copier(first if rows >= judged else screen.run(sample(judged, -1)))
    drawn = classes.count(first.classes) * classes.allowed
    natural = drawn if drawn.any() else classes.real_shares * classes.allowed
    quotas = apportion(natural if shares is None else shares, rows)
    wanted = apportion(quotas, rows + _spares(first, rows, shares))
    pool, total = _gather(first, quotas, wanted, screen, sample)

    safe = pool.take(np.flatnonzero(pool.fates == Fate.SAFE))
    chosen = within(safe.classes, quotas)
    if shares is None:
        # A class that the generator cannot deliver gives way to the others; the scores flag it.
        spare = np.setdiff1d(np.arange(len(safe.fates)), chosen)
        chosen = np.r_[chosen, spare[: rows - len(chosen)]]
    if len(chosen) < rows:
        raise Refusal(_why_short(pool, quotas - classes.count(safe.classes), classes, total))
    start = first if shares is None else pool.take(within(pool.classes, quotas))
    restored = chosen
    if wanted.sum() > rows:
        restored = restore(safe, chosen, start, dataset.schema, screen.space, secret)
    # Shuffled, so that a row's place does not tell that it is a replacement.
    final = safe.take(np.random.default_rng(secret).permutation(restored))
    fates = np.bincount(start.fates, minlength=len(Fate)).tolist()
    changes = Changes(
        rows=rows,
        rows_drawn=total,
        rules_kept=len(screen.rules),
        matches_are_common=screen.matcher.common,
        rows_of_rare_classes=fates[Fate.RARE_CLASS],
        rows_breaking_rules=fates[Fate.BREAKS_RULE],
        rows_matching_patients=fates[Fate.MATCHES],
        rows_swapped=len(np.setdiff1d(restored, chosen)),
        values_smoothed=final.changed,
        values_capped=int(screen.smoother.extremes(final.raw).sum()),
    )
    return Protected(from_matrix(final.smoothed, columns), from_matrix(start.raw, columns), changes)


def _check_size(rows: int, most: int | None, shares: Floats | None, classes: Classes) -> None:
    if most is None:
        return
    if shares is not None:
        room = OVERSAMPLING * classes.real_shares[shares > 0] / shares[shares > 0]
        most = int(most * min(room.min(), 1))
    if rows > most:
        given = "" if shares is None else " with these class shares"
        raise Refusal(
            "Rows of this table can match a patient by chance, and a larger file would show which "
            f"are real. Ask for at most {most:,} rows{given}, not {rows:,}."
        )


def _spares(first: Screened, rows: int, shares: Floats | None) -> int:
    """How many more safe rows to gather, for restoring the correlations and effects."""
    untouched = shares is None and not first.changed and (first.fates == Fate.SAFE).all()
    if untouched or rows < FEWEST_ROWS:
        return 0
    return int(np.clip(rows // 2, FEWEST_SPARES, MOST_SPARES))


def _gather(
    first: Screened,
    quotas: Integers,
    wanted: Integers,
    screen: Screen,
    sample: Callable[[int, int], Floats],
) -> tuple[Screened, int]:
    """Draw until each class has its quota of safe rows, or that is out of reach.

    Returns the rows that were screened, and the number drawn.
    """
    count, rows = screen.classes.count, int(quotas.sum())
    batches, total = [first], rows
    have = count(first.classes[first.fates == Fate.SAFE])
    budget = MOST_DRAWN_A_ROW * max(rows, FEWEST_JUDGED // 10)
    for number in range(1, MOST_DRAWS + 1):
        if (have >= (wanted if number == 1 else quotas)).all():
            break
        # The added row makes this hopeful, so a class not seen yet gets a fair chance.
        need = np.maximum(wanted - have, 0) * total / (have + 1)
        in_reach = (have < wanted) & ((quotas - have) * total / (have + 3) <= budget - total)
        if not in_reach.any() or total >= budget:
            break
        size = int(min(1.1 * need[in_reach].max() + 20, max(2 * rows, LARGEST_BATCH), 4 * total))
        raw = sample(size, number)
        # Screening is the costly step, so classes that are full skip it.
        passing = (have + 1) / (count(np.concatenate([b.classes for b in batches])) + 1)
        useful = np.ceil(1.2 * (wanted - have) / passing + 5 * (have < wanted)).astype(int)
        batch = screen.run(raw[within(screen.classes.of(raw), useful)])
        batches.append(batch)
        have += count(batch.classes[batch.fates == Fate.SAFE])
        total += size
    return Screened.join(batches), total


def _why_short(pool: Screened, lacking: Integers, classes: Classes, total: int) -> str:
    code = int(lacking.argmax())
    fates = pool.fates[pool.classes == code]
    start = f"After {total:,} rows, this generator had not made enough that may leave:"
    if (fates == Fate.SAFE).sum() < len(fates) / 2:
        if (fates == Fate.BREAKS_RULE).sum() >= (fates == Fate.MATCHES).sum():
            return (
                f"{start} most break a rule that every real row obeys. Choose another generator, "
                "or untick the rules that need not hold."
            )
        return f"{start} most match a real patient. Choose another generator."
    label = (*classes.labels, "missing")[code]
    return (
        f"{start} it seldom makes the class {label!r}. Lower that class's share, or choose "
        "another generator."
    )
