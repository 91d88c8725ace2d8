"""`synthscope compare`: score generators on one table."""

from argparse import Namespace

from engine.cli.arguments import check_output, study_of
from engine.cli.printing import print_results
from engine.cli.reporting import write_report
from engine.cli.waiting import carry_out
from engine.store.database import Store
from engine.study.plan import plan_study


def run(arguments: Namespace) -> int:
    study = study_of(arguments)
    check_output(arguments.report, arguments)
    plan = plan_study(study, study.datasets[0].load(study.seed))
    (results,) = carry_out(Store(), study, [plan], ask=not arguments.yes)
    status = print_results([results], as_json=arguments.json)
    write_report(arguments.report, results)
    return status
