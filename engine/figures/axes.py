"""Axes that can be read, whether they hold one point or span many powers of ten."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.figures.labels import text, texts

LEAST_DECADES = 0.4
"""Any stretch of a logarithmic axis that is as long holds two of its closest ticks."""
MOST_TICKS = 8
"""As many numbers as fit across a phone."""


def names_axis(labels: Sequence[str], longest: int = 22, **more: Any) -> dict[str, Any]:
    """Make an axis of names, which stay names even where they look like numbers or dates."""
    order = {"categoryorder": "array", "categoryarray": [text(label) for label in labels]}
    looks = {"type": "category", "showgrid": False, "ticks": ""}
    return order | looks | named_ticks(labels, longest) | more


def named_ticks(labels: Sequence[str], longest: int) -> dict[str, Any]:
    """Put the labels at 0, 1, 2 and so on."""
    return {"tickvals": list(range(len(labels))), "ticktext": texts(labels, longest)}


def linear_axis(values: ArrayLike, least: float) -> dict[str, Any]:
    """Span at least `least`: around one value Plotly would go out by 1, or show only noise."""
    found = np.asarray(values, dtype=float)
    if not found.size or np.ptp(found) >= least:
        return {}
    low = float(found.max() + found.min() - least) / 2
    # Most scores cannot be negative, so no room is spent there unless one is.
    low = max(low, -least / 20) if found.min() >= 0 else low
    return {"autorangeoptions": {"include": [low, low + least]}}


def log_axis(values: ArrayLike) -> dict[str, Any]:
    """Put ticks in plain digits at round numbers, fewer as the values span more powers of ten."""
    found = np.asarray(values, dtype=float)
    powers = np.log10(found[(found > 0) & np.isfinite(found)])
    decades = np.ptp(powers) if powers.size else 0
    steps = (1, 1.5, 2, 3, 5, 7) if decades < 0.7 else (1, 2, 5) if decades < 2 else (1,)
    stride = min(int(decades // 6) + 1, 50)
    ticks = [step * 10.0 ** (stride * power) for power in range(-6, 7) for step in steps]
    axis: dict[str, Any] = {
        "type": "log",
        "tickvals": ticks,
        "ticktext": [_plain(tick) for tick in ticks],
    }
    for options in linear_axis(powers, LEAST_DECADES).values():
        axis["autorangeoptions"] = {"include": [10**end for end in options["include"]]}
    return axis


def swept_axis(values: Sequence[float], title: str, *, is_log: bool) -> dict[str, Any]:
    """Hold all of a sweep's ascending values, with ticks at those that have room for one.

    Its range is fixed, so that it holds still while the curves fill in.
    """
    places = np.log10(values) if is_log else np.array(values)
    span = float(np.ptp(places)) or 1
    kept = [0]
    for index, place in enumerate(places):
        is_last = index == len(places) - 1
        room = min(place - places[kept[-1]], span if is_last else places[-1] - place)
        if room >= span / MOST_TICKS:
            kept.append(index)
    return {
        "title": {"text": title},
        "type": "log" if is_log else "linear",
        "tickvals": [values[index] for index in kept],
        "ticktext": [_plain(values[index]) for index in kept],
        "range": [places[0] - span / 12, places[-1] + span / 12],
        "zeroline": False,
    }


def _plain(number: float) -> str:
    is_short = 1e-9 <= number < 1e12
    return format(number, ",.9f").rstrip("0").rstrip(".") if is_short else f"{number:g}"
