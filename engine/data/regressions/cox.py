"""statsmodels' Cox model, with its sums over the risk sets taken all at once.

Its own loop over the event times takes seconds on 10,000 rows. A test holds the two equal.
"""

import numpy as np
from scipy.sparse import csr_array
from statsmodels.duration.hazard_regression import PHReg

from engine.data.numeric import Floats


class Cox(PHReg):
    """With Efron's ties: each of a time's m events takes a further 1/m of them out of the risk."""

    def __init__(self, times: Floats, events: Floats, design: Floats) -> None:
        super().__init__(times, design, status=events, ties="efron", missing="none")
        self._places = np.unique(times, return_inverse=True)[1]
        self._by_time = csr_array((np.ones(len(times)), (self._places, np.arange(len(times)))))
        happened = np.flatnonzero(events)
        self._events = happened[self._places[happened].argsort(kind="stable")]
        at = self._places[self._events]
        self._gone = ((np.arange(len(at)) - at.searchsorted(at)) / np.bincount(at)[at])[:, None]

    def loglike(self, params: Floats) -> float:
        risks, totals, _ = self._risk_sets(params)
        return float(np.log(risks[self._events] / totals).sum())

    def score(self, params: Floats) -> Floats:
        return self.exog[self._events].sum(axis=0) - self._risk_sets(params)[2].sum(axis=0)

    def hessian(self, params: Floats) -> Floats:
        risks, totals, means = self._risk_sets(params)
        expected = risks * self._while_at_risk(1 / totals)
        return means.T @ means - self.exog.T @ (expected * self.exog)

    def score_obs(self, params: Floats) -> Floats:
        """Give each row's part of the score, for errors that allow for a wrong model."""
        risks, totals, means = self._risk_sets(params)
        parts = self._while_at_risk(means / totals) - self.exog * self._while_at_risk(1 / totals)
        parts *= risks
        by_time, at = self._by_time[:, self._events], self._places[self._events]
        tied = (by_time @ means)[at] / np.bincount(at)[at, None]
        parts[self._events] += self.exog[self._events] - tied
        return parts

    def _risk_sets(self, params: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's risk; and for each event, the total risk and the mean row that it met."""
        linear = self.exog @ params
        risks = np.exp(linear - linear.max())[:, None]
        weighted, at = np.hstack([risks, risks * self.exog]), self._places[self._events]
        later = (self._by_time @ weighted)[::-1].cumsum(axis=0)[::-1]
        tied = self._by_time @ (weighted * self.status[:, None])
        sums = later[at] - self._gone * tied[at]
        return risks, sums[:, :1], sums[:, 1:] / sums[:, :1]

    def _while_at_risk(self, values: Floats) -> Floats:
        """For each row, add up a value of each event for which it was at risk."""
        by_time = self._by_time[:, self._events]
        missed = self.status[:, None] * (by_time @ (self._gone * values))[self._places]
        return (by_time @ values).cumsum(axis=0)[self._places] - missed
