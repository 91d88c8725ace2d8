"""SDV's Gaussian copula: a curve for each column, joined by one correlation matrix."""

from engine.data.encoder import Encoded
from engine.generators.protocol import Training
from engine.generators.sdv.bridge import Fitted, new_synthesizer, to_tables
from engine.generators.sdv.marginals import CheckedBeta, count_curves


def fit(table: Encoded, training: Training) -> Fitted:
    synthesizer = new_synthesizer("GaussianCopulaSynthesizer", table)
    synthesizer._default_distribution = CheckedBeta()
    synthesizer.fit(to_tables(table))
    return Fitted(synthesizer, {"marginals": count_curves(synthesizer._model.univariates)})
