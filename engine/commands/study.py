"""`synthscope study`: run a study file, here or on a cluster."""

from argparse import Namespace

from engine.commands.printing import print_results
from engine.commands.waiting import carry_out
from engine.store.database import Store
from engine.study.plan import plan_study
from engine.study.spec import read_study


def run(arguments: Namespace) -> int:
    study = read_study(arguments.file)
    plans = [
        plan_study(study, dataset)
        for source in study.datasets
        for dataset in study.variants(source, source.load(study.seed))
    ]
    results = carry_out(Store(), study, plans, ask=not arguments.yes, cluster=arguments.cluster)
    return print_results(results, as_json=arguments.json)
