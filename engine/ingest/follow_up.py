"""The follow-up time and the event of a time-to-event outcome."""

import numpy as np
import pandas as pd

from engine.data.columns import NUMBERS, Column
from engine.data.numeric import Floats
from engine.errors import Refusal
from engine.ingest.identifiers.headers import is_only, mentions
from engine.ingest.identifiers.words import plain, words
from engine.ingest.target import level_named

FEWEST_TIMES = 10
MOST_GAPS = 0.02
"""Of the rows with an outcome: whoever knows how a follow-up ended knows when."""
NAMED, UNNAMED = (0.6, 0.4), (0.75, 0.15)
"""The evidence that is needed, under a name for a time and under any other: how often a row with
the event ends sooner than one without, and the share of the censored rows' median within which the
first twentieth of the events come."""


def check_time(time: Column, numbers: Floats, target: Column) -> None:
    if not target.is_category or time.name == target.name:
        raise Refusal(
            "With a follow-up time, the target is the column that says whether the event happened, "
            f"such as died or not. {target.name} is not that."
        )
    if not time.used or time.kind not in NUMBERS:
        raise Refusal(
            f"The follow-up time must be a number, such as days, and {time.name} is read as "
            f"{time.kind}. If it is one, set its kind to continuous."
        )
    if (numbers < 0).any():
        raise Refusal(f"The follow-up time {time.name} has values below 0. Mark them as missing.")


def find_event(target: Column, chosen: str | None) -> str:
    """Take the chosen class, or else the one whose label says that something happened."""
    if chosen is not None:
        return level_named(target, chosen)
    if event := _evident_event(target):
        return event
    raise Refusal(
        f"Which class of {target.name} is the event: {', '.join(target.levels)}? Choose it as the "
        "positive class (--positive). Rows of the others count as censored."
    )


def seems_follow_up(column: Column, numbers: Floats, target: Column, classes: Floats) -> bool:
    """Tell whether a column is likely the time until one of the target's classes happened.

    Rows with an event end sooner, from nearly the start on. A name for a time needs less of that.
    """
    if column.kind not in NUMBERS:
        return False
    known, with_outcome = ~np.isnan(numbers + classes), np.isfinite(classes).sum()
    times, classes = numbers[known], classes[known]
    if (times < 0).any() or len(pd.unique(times)) < FEWEST_TIMES:
        return False
    # A predicted chance of survival is also lower before an event.
    if times.max() <= 1:
        return False
    if mentions(column.name, "follow_up"):
        return True
    is_named = mentions(column.name, "duration") or is_only(column.name, "time_unit", "filler")
    # Many a laboratory value is lower before an event too.
    is_measured = (
        mentions(column.name, "measurement") or len(times) < (1 - MOST_GAPS) * with_outcome
    )
    if is_measured and not (is_named or mentions(column.name, "time_unit")):
        return False
    least_sooner, early = NAMED if is_named else UNNAMED
    for code, level in enumerate(target.levels):
        event = classes == code
        if event.all() or not event.any() or not (is_named or _says_event(level, target)):
            continue
        if np.quantile(times[event], 0.05) > early * np.median(times[~event]):
            continue
        ranks = pd.Series(times).rank().to_numpy()
        if 0.5 + (ranks[~event].mean() - ranks[event].mean()) / len(times) >= least_sooner:
            return True
    return False


def _evident_event(target: Column) -> str | None:
    events = [level for level in target.levels if _says_event(level, target)]
    return events[0] if len(events) == 1 else None


def _says_event(level: str, target: Column) -> bool:
    if all(one.isdecimal() for one in target.levels):
        # Both 0/1 and 1/2 are usual, and the higher is the event.
        return int(level) > min(map(int, target.levels))
    said = {one: set(plain(one)) for one in target.levels}
    if len(said) == 2 and any(said[one] & words("no_event") for one in said):
        return not said[level] & words("no_event")
    return bool(said[level] & words("had_event")) and not said[level] & words("no_event")
