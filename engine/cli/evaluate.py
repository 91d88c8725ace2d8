"""`synthscope evaluate`: score a synthetic table that was made elsewhere."""

from argparse import Namespace

from engine.cli.arguments import check_output, study_of
from engine.cli.printing import note, print_results
from engine.cli.reporting import write_report
from engine.cli.waiting import carry_out
from engine.ingest.sources import load_dataset, load_like, load_with_unseen_rows
from engine.store.database import Store
from engine.study.plan import plan_supplied


def run(arguments: Namespace) -> int:
    name = arguments.synthetic.name
    study = study_of(arguments, generators=(), name=f"Evaluation of {name}")
    check_output(arguments.report, arguments)
    choices = study.datasets[0].columns
    if arguments.test:
        dataset = load_with_unseen_rows(arguments.data, arguments.test, choices, study.seed, note)
    else:
        dataset = load_dataset(arguments.data, choices, study.seed, split=False)
    table = load_like(arguments.synthetic, dataset.schema, choices, note)
    plan = plan_supplied(study, dataset, name, table, saw_test=False)
    (results,) = carry_out(Store(), study, [plan], ask=not arguments.yes)
    status = print_results([results], as_json=arguments.json)
    write_report(arguments.report, results)
    return status
