"""More work that starts from a finished comparison."""

from collections.abc import Sequence

from engine.api.comparison import Comparison
from engine.api.proposals import Proposal, Tell, propose, propose_beside
from engine.data.dataset import Dataset
from engine.data.simulation import Simulation
from engine.errors import Refusal
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_like
from engine.ingest.unseen_rows import with_unseen_rows
from engine.protection.request import ExportRequest
from engine.scores.prediction import Classifier
from engine.store.loading import points_of
from engine.study.cells import Cell, Point
from engine.study.plan import plan_classifier, plan_export, plan_supplied
from engine.study.spec import Source, parse_study
from engine.study.sweep import TITLES, Vary


def with_classifier(view: Comparison, classifier: Classifier) -> Proposal:
    study = view.results.study
    names = tuple(dict.fromkeys([*study.classifiers, classifier.name]))
    plan = plan_classifier(view.results, view.dataset, classifier)
    return Proposal(
        study.model_copy(update={"classifiers": names}), [plan], (view.run, view.number)
    )


def with_export(view: Comparison, cell: Cell, request: ExportRequest) -> Proposal:
    study = view.results.study
    plan = plan_export(study, view.dataset, cell, request)
    return Proposal(study, [plan], (view.run, view.number))


def with_supplied(
    view: Comparison, file: Upload, unseen: Upload | None, tell: Tell, *, saw_test: bool
) -> Proposal:
    """Score a table from elsewhere. With `unseen` as the test rows, that takes a new run."""
    study, dataset, choices = view.results.study, view.dataset, view.results.source.columns
    table = load_like(file, dataset.schema, choices, tell)
    if unseen is None:
        plan = plan_supplied(study, dataset, file.name, table, saw_test=saw_test)
        return Proposal(study, [plan], (view.run, view.number))
    changes = {"name": f"{file.name}, tested on {unseen.name}", "sweep": None}
    again = study.model_copy(update=changes | {"datasets": (view.results.source,)})
    return propose_beside(again, with_unseen_rows(dataset, unseen, choices, tell), file.name, table)


def with_simulation(view: Comparison, simulation: Simulation) -> Proposal:
    changes = {"name": None, "datasets": [Source(data=simulation)], "sweep": None}
    return propose(parse_study(dict(view.results.study) | changes))


def with_sweep(
    view: Comparison, vary: Vary, values: Sequence[float], generators: Sequence[str]
) -> Proposal:
    base = view.once(sweep_base, view)
    changes = {
        "name": f"{TITLES[vary]} on {base.schema.name}",
        "datasets": [view.results.source],
        "generators": generators,
        "sweep": {"vary": vary, "values": values},
    }
    return propose(parse_study(dict(view.results.study) | changes), [base])


def sweep_base(view: Comparison) -> Dataset:
    """Find what a sweep starts from: the dataset in view or, if that is swept, its source."""
    source = view.results.source
    if view.results.point.is_source:
        return view.dataset
    if source.is_built_in:
        return source.load(view.results.study.seed)
    for number, point in sweep_points(view).items():
        if point.is_source:
            return Comparison.load(view.store, view.run, number).dataset
    raise Refusal("To vary something else, choose this table's first run in the sidebar.")


def sweep_points(view: Comparison) -> dict[int, Point]:
    """List the datasets of the sweep that this one is in, by their numbers in the run."""
    points = enumerate(point for point, _ in points_of(view.store, view.run))
    return {number: point for number, point in points if point.source == view.results.point.source}
