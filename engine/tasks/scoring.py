"""A scoring: one table and one family of scores."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from engine.data.dataset import Dataset
from engine.data.headcount import headcount
from engine.data.numeric import Floats
from engine.data.outsider import Outsider
from engine.errors import Refusal
from engine.keys import derive_seed
from engine.methods import correlation, forest, propensity, utility
from engine.methods.learning import CLASSIFIERS
from engine.rules.discovery import broken, find_rules
from engine.scores.privacy import privacy
from engine.study.cells import REAL, Item
from engine.tasks.events import Scores, pack

NO_TEST_ROWS = (
    "F1, AUC and the privacy scores are withheld where there are no real rows that the table's "
    "maker never saw: on rows that it saw, they would flatter it."
)

Scorer = Callable[[Dataset, pd.DataFrame, int], Scores]


def score(dataset: Dataset, table: pd.DataFrame, item: Item) -> Scores:
    family = str(item.family)
    # Rules are the real data's, whoever saw it.
    if item.cell.supplied and item.cell.supplied.saw_test and family != "rules":
        dataset = dataset.without_test_rows()
    if item.cell.generator == REAL:
        table = dataset.train
    seed = derive_seed(item.seed, family, item.replicate)
    if family == "privacy" and item.cell.release:
        return _privacy(dataset, table, seed, item.cell.release.outsider)
    return SCORERS[family](dataset, table, seed)


def _correlation(dataset: Dataset, table: pd.DataFrame, seed: int) -> Scores:
    schema = dataset.schema
    real, unseen = _real_matrices(dataset)
    matrix = correlation.correlation_matrix(table, schema.used)
    values = _correlation_values(correlation.compare(real, matrix, schema))
    values["correlation_distance_test"] = (
        correlation.compare(unseen, matrix, schema).distance if len(dataset.test) else None
    )
    arrays: dict[str, np.ndarray] = {"matrix": matrix.astype(np.float32)}
    if schema.target:
        shares = table[schema.target].value_counts(normalize=True, sort=False)
        arrays["class_shares"] = shares.fillna(0).to_numpy()
    if table is dataset.train:
        draws = [_correlation_values(c) for c in correlation.resampled(dataset, real, seed)]
        arrays |= {name: np.array([draw[name] for draw in draws], dtype=float) for name in draws[0]}
    collapsed = [name for name in table if _is_flat(table[name]) > _is_flat(dataset.train[name])]
    details: dict[str, object] = {"collapsed": collapsed}
    is_linked = dataset.patients is not None or dataset.test_patients is not None
    if table is dataset.train and is_linked:
        details["patients"] = asdict(headcount(dataset))
    return Scores(values, details=details, packed=pack(**arrays))


def _correlation_values(comparison: correlation.Comparison) -> dict[str, float | None]:
    return {
        "correlation_distance": comparison.distance,
        "correlation_rms": comparison.rms,
        "target_agreement": comparison.agreement,
        "target_slope": comparison.slope,
    }


@lru_cache(maxsize=2)
def _real_matrices(dataset: Dataset) -> tuple[Floats, Floats]:
    train, test = (
        correlation.correlation_matrix(rows, dataset.schema.used)
        for rows in (dataset.train, dataset.test)
    )
    return train, test


def _is_flat(values: pd.Series) -> bool:
    present = values.dropna()
    return present.empty or bool((present == present.iloc[0]).all())


def _pmse(dataset: Dataset, table: pd.DataFrame, seed: int) -> Scores:
    notes = _subsample_note("pMSE", dataset, table)
    if not len(dataset.test):
        if table is dataset.train:
            return Scores()
        notes += ("With no test rows, pMSE is against the training rows, which flatters a copy.",)
    return Scores({"pmse": propensity.boosted_pmse(dataset, table, seed)}, notes)


def _pmse_logistic(dataset: Dataset, table: pd.DataFrame, seed: int) -> Scores:
    if table is dataset.train:
        return Scores()
    try:
        found = propensity.logistic_pmse(dataset.train, table, dataset.schema.used, seed)
    except Refusal as reason:
        return Scores({"pmse_logistic": None, "pmse_logistic_ratio": None}, (str(reason),))
    values = {"pmse_logistic": found.pmse, "pmse_logistic_ratio": found.ratio}
    return Scores(values, _subsample_note("The logistic pMSE", dataset, table))


def _subsample_note(name: str, dataset: Dataset, table: pd.DataFrame) -> tuple[str, ...]:
    note = f"{name} is computed on a random {propensity.MOST_ROWS:,} rows of a larger table."
    return (note,) if max(len(dataset.train), len(table)) > propensity.MOST_ROWS else ()


def _classifier(name: str, dataset: Dataset, table: pd.DataFrame, seed: int) -> Scores:
    absent = dict.fromkeys([f"f1_{name}", f"auc_{name}"])
    if not dataset.schema.predictors:
        return Scores(absent, ("No column is left to predict the target from.",))
    problem = utility.pose(dataset, table)
    task, answer, arrays, notes = problem.task, None, {}, []
    if task.classes > 1 and name == "forest":
        found = forest.grow(task, utility.predictor_groups(dataset.schema), seed)
        for kind, trees in (("gini", found.gini), ("permutation", found.permutation)):
            arrays[kind] = trees.mean(axis=0)
            arrays[f"{kind}_error"] = trees.std(axis=0) / np.sqrt(len(trees))
        if len(task.train) * np.exp(-1) > forest.MOST_OUT_OF_BAG_ROWS:
            most = f"{forest.MOST_OUT_OF_BAG_ROWS:,}"
            notes.append(f"Permutation importance uses {most} of each tree's out-of-bag rows.")
        answer = found.probabilities
    elif task.classes > 1 and len(task.test):
        answer = pkgutil.resolve_name(CLASSIFIERS[name].function)(task, seed)
    if not len(task.test):
        return Scores(absent, (*notes, NO_TEST_ROWS), packed=pack(**arrays))
    probabilities = problem.probabilities(answer)
    truth = utility.outcomes(dataset.test, dataset.schema)
    weights, positive = utility.resampling_weights(dataset), utility.positive_code(dataset.schema)
    values = {}
    for kind, measure in (("f1", utility.f1), ("auc", utility.auc)):
        values[f"{kind}_{name}"], *arrays[kind] = measure(truth, probabilities, positive, weights)
    packed = pack(probabilities=probabilities.astype(np.float32), **arrays)
    holders = utility.class_patients(dataset.test, dataset.test_owners, dataset.schema)
    details = {"test_classes": holders.tolist()}
    return Scores(_finite(values), tuple(notes), details, packed)


def _privacy(
    dataset: Dataset, table: pd.DataFrame, seed: int, outsider: Outsider | None = None
) -> Scores:
    if table is dataset.train:
        return Scores()
    found = privacy(dataset, table, seed, outsider)
    notes = ("Privacy distances are measured from a random sample of rows.",) * found.subsampled
    notes += () if len(dataset.test) else (NO_TEST_ROWS,)
    values, inference = asdict(found.scores), found.scores.inference
    shown = ["copying", "near_copies", "membership_auc", "unique_matches", "test_unique_matches"]
    details = {"scores": values, "distances": asdict(found.distances)}
    shown += ("known_matches", "test_known_matches") if found.scores.known else ()
    gain = {"inference_gain": inference.gain if inference else None}
    return Scores(_finite({name: values[name] for name in shown} | gain), notes, details)


_rules_of = lru_cache(maxsize=2)(find_rules)


def _rules(dataset: Dataset, table: pd.DataFrame, seed: int) -> Scores:
    rules = _rules_of(dataset)
    if table is dataset.train:
        return Scores(details={"rules": [rule.model_dump(mode="json") for rule in rules]})
    breaks = broken(rules, table, dataset.schema)
    rates = {rule.key: float(rate) for rule, rate in zip(rules, breaks.mean(axis=0), strict=True)}
    return Scores({"impossible_rows": float(breaks.any(axis=1).mean())}, details={"rates": rates})


def _finite(values: Mapping[str, float | None]) -> dict[str, float | None]:
    return {k: None if v is None or np.isnan(v) else float(v) for k, v in values.items()}


SCORERS: dict[str, Scorer] = {
    "correlation": _correlation,
    "pmse": _pmse,
    "pmse_logistic": _pmse_logistic,
    "privacy": _privacy,
    "rules": _rules,
    **{name: partial(_classifier, name) for name in CLASSIFIERS},
}
