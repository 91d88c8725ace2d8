"""Sparse regression: the few predictors, squares and products that explain an outcome."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from engine.data.numeric import Floats, Integers

Monomial = tuple[int, ...]
"""The predictors that are multiplied: one for a main effect, two for a square or a product."""

MOST_TERMS = 40
ROWS_A_TERM = 8
MOST_PRODUCTS = 24
MOST_FACTORS = 128
"""The predictors whose products are tried. The time grows with their square."""
PRODUCT_CHANCE = 0.03
NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Linear:
    terms: list[Monomial]
    weights: Floats
    intercept: float

    @classmethod
    def fit(cls, predictors: Floats, terms: list[Monomial], response: Floats) -> "Linear":
        """Fit by least squares. Here and below, matrices are columns × rows."""
        design = expand(list(predictors), terms, len(response))
        means, spreads = design.mean(axis=1), design.std(axis=1)
        design = (design - means[:, None]) / spreads[:, None]
        centred = response - response.mean()
        weights = np.linalg.solve(design @ design.T, design @ centred) / spreads
        return cls(terms, weights, response.mean() - weights @ means)

    def predict(self, predictors: list[Floats], rows: int) -> Floats:
        return self.weights @ expand(predictors, self.terms, rows) + self.intercept


def expand(predictors: list[Floats], terms: list[Monomial], rows: int) -> Floats:
    design = np.ones((len(terms), rows))
    for column, term in zip(design, terms, strict=True):
        for factor in term:
            column *= predictors[factor]
    return design


def main_effects(predictors: Floats, responses: Floats, chance: float) -> list[Monomial]:
    return [(index,) for index in _forward(predictors, responses, chance)[0]]


def choose_terms(predictors: Floats, responses: Floats, chance: float) -> list[Monomial]:
    """Choose main effects, and the squares and products that explain what those leave."""
    chosen, residuals = _forward(predictors, responses, chance)
    products = _promising_products(predictors, residuals, chosen)
    if not products:
        return [(index,) for index in chosen]
    terms: list[Monomial] = [(index,) for index in range(len(predictors))]
    terms += products
    design = np.vstack([predictors, expand(list(predictors), products, responses.shape[1])])
    return [terms[index] for index in _forward(design, responses, chance)[0]]


def _forward(design: Floats, responses: Floats, chance: float) -> tuple[list[int], Floats]:
    """Forward selection by the likelihood-ratio test; the chosen columns and the residuals."""
    rows = responses.shape[1]
    design = design - design.mean(axis=1, keepdims=True)
    residuals = responses - responses.mean(axis=1, keepdims=True)
    sizes = np.einsum("ij,ij->i", design, design)
    floor, unexplained = sizes * 1e-8, (residuals**2).sum(axis=1)
    least = unexplained * NEGLIGIBLE + np.finfo(float).tiny
    products = design @ residuals.T
    most = min(MOST_TERMS, rows // ROWS_A_TERM, len(design))
    # A partial Cholesky factor of the Gram matrix, which is so never formed whole.
    factor, loadings = np.zeros((most, len(design))), np.zeros((most, len(responses)))
    chosen: list[int] = []
    for step in range(most):
        usable = np.where(sizes > floor, sizes, np.inf)
        gains = (products**2 / np.maximum(unexplained, least)).sum(axis=1) / usable
        best = int(gains.argmax())
        if rows * gains[best] < chdtri(len(responses), chance):
            break
        length = np.sqrt(sizes[best])
        factor[step] = (design @ design[best] - factor[:, best] @ factor) / length
        loadings[step] = products[best] / length
        products -= np.outer(factor[step], loadings[step])
        sizes = sizes - factor[step] ** 2
        unexplained = unexplained - loadings[step] ** 2
        chosen.append(best)
    weights = np.linalg.solve(factor[: len(chosen), chosen], loadings[: len(chosen)])
    return chosen, residuals - weights.T @ design[chosen]


def _promising_products(predictors: Floats, residuals: Floats, chosen: list[int]) -> list[Monomial]:
    """Pairs whose product passes a score test that one extreme row cannot pass alone."""
    pairs = len(predictors) * (len(predictors) + 1) / 2
    if not pairs:
        return []
    singles, residuals = predictors.astype(np.float32), residuals.astype(np.float32)
    factors = _likely_factors(singles, residuals, chosen)
    singles = singles[factors]
    squares = singles**2
    evidence = np.zeros((len(factors), len(factors)))
    for residual in residuals:
        signal, spreads = (singles * residual) @ singles.T, squares * residual
        evidence += signal**2 / (spreads @ spreads.T + NEGLIGIBLE)
    first, second = np.nonzero(np.triu(evidence > chdtri(len(residuals), PRODUCT_CHANCE / pairs)))
    best = np.argsort(-evidence[first, second])[:MOST_PRODUCTS]
    return list(zip(factors[first[best]].tolist(), factors[second[best]].tolist(), strict=True))


def _likely_factors(predictors: np.ndarray, residuals: np.ndarray, chosen: list[int]) -> Integers:
    """Of very many predictors, the main effects and those that the residuals' size goes with."""
    if len(predictors) <= MOST_FACTORS:
        return np.arange(len(predictors))
    ties = dependence(predictors, np.square(residuals).sum(axis=0, keepdims=True))
    ties[chosen] = np.inf
    return np.sort(np.argsort(-ties)[:MOST_FACTORS])


def dependence(predictors: np.ndarray, responses: np.ndarray) -> Floats:
    """Rank predictors roughly, by how much of the responses each or its square explains."""
    centred = responses - responses.mean(axis=1, keepdims=True)
    ties = np.zeros(len(predictors))
    for power in (predictors, predictors**2):
        sizes = np.einsum("ij,ij->i", power, power) - power.sum(axis=1) ** 2 / power.shape[1]
        ties += np.square(power @ centred.T).sum(axis=1) / np.where(sizes > 1e-3, sizes, np.inf)
    return ties
