"""Exports made in this process, through the real store and tasks."""

from dataclasses import replace

from benchmarks.drivers.running import work_here
from engine.api.comparison import Comparison
from engine.api.export import Export, Parts
from engine.api.proposals import Proposal
from engine.api.workspace import Workspace
from engine.data.trial import simulate_trial
from engine.data.writers import Format
from engine.errors import Refusal
from engine.protection.request import parse_request
from engine.study.plan import plan_export
from engine.study.spec import Study


def split_trial(patients, seed=0):
    """A trial as if it were the user's own file, with a fifth of it held out."""
    trial = simulate_trial(patients, seed)
    train, test = trial.train[: patients * 4 // 5], trial.train[patients * 4 // 5 :]
    schema = trial.schema.model_copy(update={"true_predictors": ()})
    return replace(trial, schema=schema, train=train, test=test.reset_index(drop=True))


def planned(dataset, generator="cart", **request):
    study = Study(datasets=["own.csv"], generators=[generator], replicates=1)
    plan = plan_export(study, dataset, study.cells()[0], parse_request(**request))
    return Proposal(study, [plan])


def opened(store, run):
    view = Comparison.load(store, run)
    (made,) = view.results.exports
    if error := Parts(view.results, made).error:
        raise Refusal(error)
    return Export(view, view.file(made, "out.csv", Format.CSV))


def exported(store, dataset, generator="cart", **request):
    run = Workspace(store).start(planned(dataset, generator, **request))
    work_here(store)
    return opened(store, run.id)
