"""Work that has been planned and not yet started, so that its time can be told first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from engine.data.dataset import Dataset
from engine.study.plan import Plan, plan_study, plan_supplied, plan_variants
from engine.study.spec import Study

LONG_SECONDS = 600
"""Work that is expected to take longer asks first."""

Tell = Callable[[str], None]


@dataclass(frozen=True)
class Proposal:
    study: Study
    plans: Sequence[Plan]
    onto: tuple[str, int] | None = None
    """The run, and the one of its datasets, that it adds to. Without one it is a new run."""


def propose(study: Study, datasets: Sequence[Dataset] = ()) -> Proposal:
    """Plan a study. `datasets` are its sources', where they have been loaded already."""
    datasets = datasets or [source.load(study.seed) for source in study.datasets]
    return Proposal(study, plan_variants(study, datasets))


def propose_beside(study: Study, dataset: Dataset, name: str, table: pd.DataFrame) -> Proposal:
    """Plan a study with a table from elsewhere, whose maker never saw the dataset's test rows."""
    supplied = plan_supplied(study, dataset, name, table, saw_test=False)
    return Proposal(
        study, [replace(supplied, work=plan_study(study, dataset).work + supplied.work)]
    )
