"""The paper's claims, each checked by a stated rule against the results at hand.

`matched` and `independent` are not the paper's, and stay out. `tabula` with one token a number is
our variant, and cannot speak for its language model. `great` has a say in that claim alone, and
`diffusion` has a claim of its own.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np
import pandas as pd

from engine.data.outcome import Measure
from engine.data.simulation import Structure
from engine.ingest.catalogue import BODY_PERFORMANCE
from engine.scores.correlation import AGREEMENT, DISTANCE
from engine.scores.pmse import LOGISTIC_PMSE, PMSE
from engine.scores.prediction import FOREST, GATE, XGBOOST
from engine.scores.privacy import COPYING
from engine.study.results import Results
from engine.wording import listed

NETWORKS = ["copulagan", "ctgan", "tvae"]
LANGUAGE_MODELS = ["tabula", "great"]
ADDED = ["great", "diffusion"]
SMALL_ROWS = 1000
CLOSE_F1 = 0.02
FAILING_F1 = 0.1
AGREEING = 0.8
MOSTLY_COPIES = 0.5
SCORES = {
    "f1": FOREST.score(Measure.F1),
    "xgboost": XGBOOST.score(Measure.F1),
    "gate": GATE.score(Measure.F1),
    "distance": DISTANCE,
    "agreement": AGREEMENT,
    "pmse": PMSE,
    "logistic": LOGISTIC_PMSE,
    "copying": COPYING,
}


class Ruling(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    NOT_TESTED = "not tested"


@dataclass(frozen=True)
class Claim:
    statement: str
    rule: str
    ruling: Ruling
    numbers: str


Finding = tuple[bool, str] | None
Question = tuple[str, str, Callable[[pd.DataFrame], Finding], str]
"""A statement, its rule, the check, and what that needs."""


def check_claims(study: Mapping[str, Results]) -> list[Claim]:
    return _ruled(CLAIMS, _means(study.values()))


def check_beyond(study: Mapping[str, Results]) -> list[Claim]:
    """Ask the paper's main question of the family of models that it left out."""
    return _ruled(BEYOND, _means(study.values()))


def _ruled(questions: Sequence[Question], means: pd.DataFrame) -> list[Claim]:
    claims = []
    for statement, rule, check, needs in questions:
        found = check(means) if len(means) else None
        holds, numbers = found or (None, f"It needs {needs}.")
        ruling = {True: Ruling.HOLDS, False: Ruling.FAILS, None: Ruling.NOT_TESTED}[holds]
        claims.append(Claim(statement, rule, ruling, numbers))
    return claims


def tally(claims: Sequence[Claim]) -> str:
    """Count every claim under its ruling, in Markdown."""
    counts = Counter(claim.ruling for claim in claims)
    words = {Ruling.HOLDS: "held", Ruling.FAILS: "did not", Ruling.NOT_TESTED: "went untested"}
    parts = [f"**{counts[one]} {words[one]}**" for one in Ruling]
    shown = parts if counts[Ruling.NOT_TESTED] else parts[:-1]
    return f"Of its {len(claims)} claims, {listed(shown)}."


def stand_ins(study: Mapping[str, Results]) -> list[str]:
    """List the tables on which `cart` stands in for R's synthpop."""
    return [name for name, results in study.items() if _synthpop_of(results) == "cart"]


def _synthpop_of(results: Results) -> str | None:
    scored = {r.cell.generator for r in results.cells if r.mean(SCORES["f1"]) is not None}
    return next((name for name in ("synthpop", "cart") if name in scored), None)


def _means(study: Iterable[Results]) -> pd.DataFrame:
    """A row for each cell that has a say, on each table."""
    rows = []
    for results in study:
        kinds = {_synthpop_of(results): "synthpop"}
        kinds |= {name: name for name in ("copula", *NETWORKS, *ADDED)}
        for result in results.cells:
            is_papers = result.cell.settings.get("size") == "paper"
            kind = "tabula" if is_papers else kinds.get(result.cell.generator)
            real, f1 = results.real.mean(SCORES["f1"]), result.mean(SCORES["f1"])
            if kind and real is not None and f1 is not None:
                about = {"table": results.schema.name, "small": results.train_rows < SMALL_ROWS}
                about |= {"kind": kind, "label": result.label, "epochs": result.cell.epochs}
                scores = {name: result.mean(score) for name, score in SCORES.items()}
                rows.append(about | scores | {"shortfall": real - f1})
    return pd.DataFrame(rows).astype(dict.fromkeys(SCORES, float) if rows else {})


def _papers(means: pd.DataFrame) -> pd.DataFrame:
    return means[~means.kind.isin(ADDED)]


def _duel(means: pd.DataFrame, ours: list[str], theirs: list[str]) -> pd.DataFrame:
    """By table, how much better the best of `ours` is than the best of `theirs`."""
    one, other = (
        means[means.kind.isin(kinds)].groupby("table").agg({"f1": "max", "distance": "min"})
        for kinds in (ours, theirs)
    )
    return ((one - other) * [1, -1]).dropna()


def _count(wins: pd.Series) -> str:
    return f"{wins.sum()} of {len(wins)} tables"


def _statistical_win(means: pd.DataFrame, networks: list[str] = NETWORKS) -> Finding:
    lead = _duel(means, ["synthpop", "copula"], networks)
    wins = lead > 0
    if wins.empty:
        return None
    return bool((wins.mean() > 0.5).all()), (
        f"The best statistical method has the higher F1 on {_count(wins.f1)}, and the lower "
        f"correlation distance on {_count(wins.distance)}. On average its F1 differs by "
        f"{lead.f1.mean():+.3f}."
    )


def _synthpop_wins(means: pd.DataFrame) -> Finding:
    wins = _duel(means, ["synthpop"], ["copula"]) > 0
    if wins.empty:
        return None
    return bool((wins.mean() > 0.5).all()), (
        f"synthpop has a higher F1 than the copula on {_count(wins.f1)}, and a lower correlation "
        f"distance on {_count(wins.distance)}."
    )


def _epochs_help(means: pd.DataFrame) -> Finding:
    networks = means[means.kind.isin(NETWORKS)]
    f1 = networks.pivot(index=["small", "table", "kind"], columns="epochs", values="f1")
    if not {300, 1000} <= set(f1.columns):
        return None
    gains = (f1[1000] - f1[300]).dropna().groupby("small").mean()
    if len(gains) < 2:
        return None
    return bool(gains[True] > gains[False] > 0), (
        f"From 300 to 1,000 epochs the networks' F1 changes by {gains[True]:+.3f} on tables under "
        f"{SMALL_ROWS:,} rows, and by {gains[False]:+.3f} on larger ones."
    )


def _tvae_competes(means: pd.DataFrame) -> Finding:
    longest = means[(means.kind != "tvae") | (means.epochs == 10_000)]
    lead = _duel(longest, ["tvae"], ["synthpop", "copula"]).f1
    if lead.empty:
        return None
    close = lead > -CLOSE_F1
    return bool(close.mean() > 0.5), (
        f"TVAE is that close or ahead on {_count(close)}. On average its F1 differs by "
        f"{lead.mean():+.3f}."
    )


def _language_struggles(means: pd.DataFrame) -> Finding:
    worse = _duel(means, LANGUAGE_MODELS, ["synthpop"]).distance < 0
    if worse.empty:
        return None
    cells = means[means.table.isin(worse.index)].dropna(subset="distance").set_index("table")
    synthpop = cells[cells.kind == "synthpop"].distance
    said = [
        f"It rests on {listed(list(worse.index), 4)}.",
        f"The best language model lies further on {_count(worse)}.",
    ]
    for label, own in cells[cells.kind.isin(LANGUAGE_MODELS)].groupby("label"):
        said.append(
            f"The mean distance of “{label}” is {own.distance.mean():.3f}, against "
            f"synthpop's {synthpop[own.index].mean():.3f}."
        )
        if copied := list(own.index[own.copying > MOSTLY_COPIES]):
            said.append(f"That flatters it: on {listed(copied, 4)} it mostly copies training rows.")
    return bool(worse.mean() > 0.5), " ".join(said)


def _alternating_is_hardest(means: pd.DataFrame) -> Finding:
    names = means.table.str.partition(":")
    named = _papers(means.assign(structure=names[0], rows=names[2]))
    cells = named.pivot_table("shortfall", ["rows", "label"], "structure")
    # Only cells that ran on all three structures, or a missing one would tilt the means.
    shortfalls = cells.reindex(columns=[s.value for s in Structure]).dropna().mean()
    if shortfalls.hasnans:
        return None
    amounts = ", ".join(f"{name} {value:.3f}" for name, value in shortfalls.items())
    is_hardest = shortfalls.idxmax() == Structure.ALTERNATING
    return is_hardest, f"On average F1 falls short of the real data's by: {amounts}."


def _copula_fails(means: pd.DataFrame) -> Finding:
    found = means[(means.table == BODY_PERFORMANCE.title) & (means.kind == "copula")]
    if found.empty:
        return None
    f1, shortfall = found.f1.iloc[0], found.shortfall.iloc[0]
    return bool(shortfall > FAILING_F1), (
        f"The copula's F1 is {f1:.3f}, against {f1 + shortfall:.3f} from the real rows."
    )


def _copulagan_hides(means: pd.DataFrame) -> Finding:
    cells = _papers(means[means.table == BODY_PERFORMANCE.title]).set_index("label")
    own = cells[cells.kind == "copulagan"]
    if own.empty or len(own) == len(cells):
        return None
    return bool(own.pmse.min() == cells.pmse.min()), (
        f"CopulaGAN's best pMSE is {own.pmse.min():.3f}, and the lowest is {cells.pmse.min():.3f} "
        f"({cells.pmse.idxmin()}). Its best logistic pMSE is {own.logistic.min():.4f}, and the "
        f"lowest is {cells.logistic.min():.4f} ({cells.logistic.idxmin()})."
    )


def _rank_correlation(means: pd.DataFrame, score: str) -> float:
    """Spearman's, of a score with the forest's F1 over one table's cells; the mean over tables."""
    tables = _papers(means).groupby("table")[["f1", score]].corr(method="spearman", min_periods=4)
    return float(tables.xs("f1", level=1)[score].mean()) if len(tables) else np.nan


def _classifiers_agree(means: pd.DataFrame) -> Finding:
    xgboost, gate = _rank_correlation(means, "xgboost"), _rank_correlation(means, "gate")
    if np.isnan(xgboost + gate):
        return None
    return min(xgboost, gate) >= AGREEING, (
        f"The rank correlation with the forest's F1 is {xgboost:.2f} for XGBoost, and {gate:.2f} "
        "for GATE."
    )


def _agreement_explains(means: pd.DataFrame) -> Finding:
    agreement = _rank_correlation(means, "agreement")
    distance = _rank_correlation(means, "distance")
    if np.isnan(agreement + distance):
        return None
    return agreement > -distance, (
        f"F1's rank correlation is {agreement:.2f} with a higher target agreement, and "
        f"{-distance:.2f} with a lower distance."
    )


CLAIMS: tuple[Question, ...] = (
    (
        "Statistical methods beat the networks",
        "On most tables the best of them leads the best network, in F1 and in "
        "correlation distance.",
        _statistical_win,
        "a statistical method and a network on one table",
    ),
    (
        "synthpop is the best of them",
        "On most tables it leads the copula, in F1 and in correlation distance.",
        _synthpop_wins,
        "synthpop or cart, and the copula",
    ),
    (
        "More epochs help, most on small tables",
        "F1 rises with epochs on small and on large tables, and by more on the small.",
        _epochs_help,
        "networks at 300 and 1,000 epochs, on a small and a large table",
    ),
    (
        "TVAE at 10,000 epochs is competitive",
        f"On most tables its F1 is within {CLOSE_F1} of the best statistical method's.",
        _tvae_competes,
        "tvae at 10,000 epochs",
    ),
    (
        "Language models struggle with numerical dependencies",
        "On most tables their correlations lie further from the real ones than synthpop's.",
        _language_struggles,
        "great, or tabula at size paper; its other sizes are our variant, and cannot test it",
    ),
    (
        "The alternating structure is the hardest",
        "Over all the paper's generators, F1 falls furthest short of the real data's there.",
        _alternating_is_hardest,
        "all three structures",
    ),
    (
        "The copula fails on Body Performance",
        f"Its F1 is more than {FAILING_F1} below the real data's.",
        _copula_fails,
        "the copula on Body Performance",
    ),
    (
        "CopulaGAN has the best pMSE on Body Performance",
        "No other of the paper's generators has a lower pMSE there.",
        _copulagan_hides,
        "copulagan and another generator on Body Performance",
    ),
    (
        "The three classifiers agree",
        "Their rank correlation with the forest, over a table's cells, averages "
        f"{AGREEING} or more.",
        _classifiers_agree,
        "XGBoost and GATE on four cells of a table",
    ),
    (
        "F1 follows target agreement more closely than correlation distance",
        "F1's mean rank correlation, over a table's cells, is stronger with agreement.",
        _agreement_explains,
        "four cells of a table",
    ),
)


BEYOND: tuple[Question, ...] = (
    (
        "Statistical methods beat diffusion too",
        "On most tables the best of them leads it, in F1 and in correlation distance.",
        partial(_statistical_win, networks=["diffusion"]),
        "a statistical method and diffusion on one table",
    ),
)
