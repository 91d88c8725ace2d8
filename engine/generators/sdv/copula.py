"""SDV's Gaussian copula: a curve for each column, joined by one correlation matrix."""

from engine.data.encoder import Encoded
from engine.data.numeric import Floats
from engine.generators.protocol import Training
from engine.generators.sdv.bridge import Fitted, new_synthesizer, to_tables
from engine.generators.sdv.marginals import CheckedBeta, count_curves


class Copula(Fitted):
    def sample(self, rows: int, seed: int) -> Floats:
        """Draw SDV's rows without its casting of each column, which takes longer than the draw."""
        synthesizer = self.synthesizer
        synthesizer._set_random_state(seed)
        transformer = synthesizer._data_processor._hyper_transformer
        drawn = transformer.reverse_transform_subset(synthesizer._sample(rows))
        return drawn[list(synthesizer._data_processor.metadata.columns)].to_numpy(float)


def fit(table: Encoded, training: Training) -> Copula:
    synthesizer = new_synthesizer("GaussianCopulaSynthesizer", table)
    synthesizer._default_distribution = CheckedBeta()
    synthesizer.fit(to_tables(table))
    return Copula(synthesizer, {"marginals": count_curves(synthesizer._model.univariates)})
