"""The R package synthpop, through rpy2. Importing this module starts R in this process.

The package keeps no fitted model: `syn(m = 10)` grows the same trees ten times. So `fit` only
hands R the table, and each sample is one call of `syn`, at the cost that a replicate has in R.
"""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from engine.data.encoder import Encoded, Field
from engine.data.numeric import Floats
from engine.errors import Refusal
from engine.generators.protocol import Training, Value
from engine.generators.r_setup import synthpop_remedy

_library_path = os.environ.get("LD_LIBRARY_PATH", "")
from rpy2 import robjects  # noqa: E402

# rpy2 puts R's folders there, which gives a Python started later the wrong shared libraries.
os.environ["LD_LIBRARY_PATH"] = _library_path

# To predict a factor, rpart tries every subset of a predictor's levels.
MOST_PREDICTOR_LEVELS = 15
# synthpop's own threshold is 0.99999.
COLLINEAR = 0.9999

# Only numbers cross between the languages. Users' text never reaches R.
_as_frame = robjects.r("""function(values, levels, ordered) {
    frame <- as.data.frame(matrix(values, ncol = length(levels)))
    for (j in which(levels > 0)) {
        frame[[j]] <- factor(frame[[j]], levels = seq_len(levels[j]) - 1, ordered = ordered[j])
    }
    frame
}""")
_as_numbers = robjects.r("""function(frame) {
    numbers <- function(x) as.numeric(if (is.factor(x)) as.character(x) else x)
    unlist(lapply(frame, numbers), use.names = FALSE)
}""")
_synthesise = robjects.r("""function(frame, last, rows, seed) {
    visits <- order(last)
    predictors <- 1 * outer(order(visits), order(visits), ">")
    predictors[, last] <- 0
    utils::capture.output(result <- suppressMessages(suppressWarnings(synthpop::syn(
        frame, k = rows, seed = seed, visit.sequence = visits, predictor.matrix = predictors,
        maxfaclevels = nrow(frame), print.flag = FALSE
    ))))
    result$syn
}""")


@dataclass(frozen=True)
class Synthpop:
    frame: Any
    last: list[bool]
    """The columns with too many levels to predict others, which are drawn last."""
    numbers: dict[int, tuple[Floats, Floats]]
    """For each column of numbers, the values that R has and those they stand for, sorted."""
    facts: dict[str, Value]

    def sample(self, rows: int, seed: int) -> Floats:
        drawn = from_r(_synthesise(self.frame, robjects.BoolVector(self.last), rows, seed))
        for index, (sent, real) in self.numbers.items():
            drawn[:, index] = real[sent.searchsorted(drawn[:, index])]
        return drawn


def fit(table: Encoded, training: Training) -> Synthpop:
    if remedy := synthpop_remedy():
        raise Refusal(remedy)
    if len(table.fields) < 2:
        raise Refusal("synthpop needs at least two columns. Choose cart, which takes one.")
    last = [len(f.labels) > MOST_PREDICTOR_LEVELS and not _is_ranked(f) for f in table.fields]
    version = robjects.r('getNamespaceVersion(suppressMessages(loadNamespace("synthpop")))')[0]
    sent = stand_ins(table)
    numbers = {
        index: (np.sort(sent.values[:, index]), np.sort(table.values[:, index]))
        for index, field in enumerate(table.fields)
        if not field.is_category
    }
    return Synthpop(to_r(sent), last, numbers, {"package_version": version})


def stand_ins(table: Encoded) -> Encoded:
    """Swap in numbers that synthpop will synthesise, in the same order as the real ones.

    It hands back a column of tiny variance as it is, so each is scaled by a power of two, which
    changes no tree. It looks a collinear column up in the real rows, and one patient who is
    extreme in two columns makes them so. As ranks, they stay collinear only if they truly are.
    """
    values = table.values.copy()
    is_number = np.array([not field.is_category for field in table.fields])
    values[:, is_number] = np.ldexp(values, -np.frexp(np.ptp(values, axis=0))[1])[:, is_number]
    with np.errstate(invalid="ignore"):
        partners = (np.abs(np.corrcoef(values, rowvar=False)) > COLLINEAR).sum(axis=0)
    ranked = is_number & (partners > 1)
    values[:, ranked] = rankdata(values[:, ranked], axis=0)
    return replace(table, values=values)


def to_r(table: Encoded) -> Any:
    """Make a data frame with a factor for each category."""
    return _as_frame(
        robjects.FloatVector(table.values.ravel(order="F")),
        robjects.IntVector([len(field.labels) for field in table.fields]),
        robjects.BoolVector([_is_ranked(field) for field in table.fields]),
    )


def from_r(frame: Any) -> Floats:
    """Undo `to_r`."""
    return np.array(_as_numbers(frame)).reshape(-1, len(frame), order="F")


def _is_ranked(field: Field) -> bool:
    return field.ordered and field.gap_code is None
