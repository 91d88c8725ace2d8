"""Find every formula that the training rows obey, but for rounding, gaps and a few typos."""

from collections.abc import Sequence

from engine.data.dataset import Dataset
from engine.data.derived.formula import Formula
from engine.rules.formulas.arithmetic import find_products, find_sums
from engine.rules.formulas.conditions import find_equalities, find_unions
from engine.rules.formulas.evidence import Evidence
from engine.rules.formulas.spans import find_spans
from engine.rules.formulas.steps import find_steps

# A column keeps its first formula, so those that say the most go first.
SEARCHES = (find_spans, find_sums, find_products, find_steps, find_unions, find_equalities)


def find_formulas(
    dataset: Dataset, stated: Sequence[Formula] = (), barred: Sequence[str] = ()
) -> tuple[Formula, ...]:
    """Add to the `stated` formulas, each after those that it needs. No `barred` column gets one."""
    evidence = Evidence(dataset, stated)
    for search in SEARCHES:
        search(evidence)
    # Barred only now, or the same relation would be solved for another of its columns.
    return tuple(one for one in evidence.formulas if one.is_stated or one.column not in barred)
