"""`synthscope study`: run a study file or the paper's grid, here or on a cluster."""

from argparse import Namespace

from engine.cli.printing import print_results
from engine.cli.terminal import say
from engine.cli.waiting import carry_out
from engine.errors import Refusal
from engine.generators.registry import GENERATORS
from engine.store.database import Store
from engine.study.plan import plan_study
from engine.study.spec import Study, parse_study, read_study
from engine.teaching.paper.grid import paper_study

NARROWING = ("datasets", "generators", "epochs", "classifiers", "replicates")


def run(arguments: Namespace) -> int:
    is_paper = str(arguments.file) == "paper"
    study = paper_study() if is_paper else read_study(arguments.file)
    given = {name: value for name in NARROWING if (value := getattr(arguments, name))}
    study = parse_study(study.model_dump() | given)
    if is_paper:
        study = _at_hand(study)
    plans = [
        plan_study(study, dataset)
        for source in study.datasets
        for dataset in study.variants(source, source.load(study.seed))
    ]
    results = carry_out(Store(), study, plans, ask=not arguments.yes, cluster=arguments.cluster)
    return print_results(results, as_json=arguments.json)


def _at_hand(study: Study) -> Study:
    """Without the tables and generators that this machine lacks."""
    generators, sources = [], []
    for name in study.generators:
        if remedy := GENERATORS[name].remedy():
            say(f"Passing over {name}. {remedy}")
        else:
            generators.append(name)
    for source in study.datasets:
        try:
            source.load(study.seed)
            sources.append(source)
        except Refusal as refusal:
            say(f"Passing over {source.data}. {refusal}")
    if not (generators and sources):
        raise Refusal("Nothing of what was asked can run here.")
    return study.model_copy(update={"generators": tuple(generators), "datasets": tuple(sources)})
