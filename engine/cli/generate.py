"""`synthscope generate`: write a synthetic table, protected and scored unless it is `--raw`."""

from argparse import Namespace

from engine.cli.arguments import check_output, study_of, write_output
from engine.cli.printing import paragraph, print_failures, print_notes, print_scoreboard
from engine.cli.reporting import write_report
from engine.cli.terminal import printable, say
from engine.cli.waiting import carry_out
from engine.data.dataset import Schema
from engine.data.writers import Format, format_of, table_bytes
from engine.errors import Refusal
from engine.export.file import Export
from engine.export.labels import LOOK_THROUGH, birth_date_warning, verbatim_labels
from engine.ingest.sources import load_dataset
from engine.protection.protect import MOST_CELLS
from engine.protection.request import ExportRequest
from engine.store.database import Store
from engine.store.recording import load_table
from engine.study.plan import plan_cells, plan_export
from engine.study.spec import Study


def run(arguments: Namespace) -> int:
    study = study_of(
        arguments,
        generators=[arguments.generator.lower()],
        epochs=arguments.epochs and [arguments.epochs],
        replicates=1,
        name=f"Export to {arguments.out.name}",
    )
    file_format = format_of(arguments.out)
    for path in (arguments.out, arguments.report):
        check_output(path, arguments)
    return (_raw if arguments.raw else _protected)(arguments, study, file_format)


def _raw(arguments: Namespace, study: Study, file_format: Format) -> int:
    if arguments.share or arguments.report:
        raise Refusal(
            "--raw writes the generator's untouched output: it takes no --share or --report."
        )
    store = Store()
    dataset = load_dataset(arguments.data, study.datasets[0].columns, study.seed, split=False)
    if (arguments.rows or 0) > (most := MOST_CELLS // len(dataset.schema.used)):
        raise Refusal(f"--rows can be at most {most:,} for this table, not {arguments.rows:,}.")
    cell = study.cells()[0].model_copy(update={"rows": arguments.rows})
    plan = plan_cells(dataset, [cell], (), 1, study.seed)
    (results,) = carry_out(store, study, [plan], ask=not arguments.yes)
    if print_failures(results):
        return 1
    table = load_table(store, dataset, results.cells[0].replicates[0].key, cell)
    write_output(arguments.out, table_bytes(table, dataset.schema, file_format))
    print_notes(results)
    say(
        f"Wrote {len(table):,} rows to {arguments.out}. They are unprotected and their privacy "
        "was not measured: they may hold real patients' values."
    )
    return 0


def _protected(arguments: Namespace, study: Study, file_format: Format) -> int:
    store, dataset = Store(), study.datasets[0].load(study.seed)
    release = ExportRequest(rows=arguments.rows, class_shares=_shares(arguments.share))
    plan = plan_export(study, dataset, study.cells()[0], release)
    _show_labels(dataset.schema)
    (results,) = carry_out(store, study, [plan], ask=not arguments.yes)
    ((protected, untouched),) = results.exports
    if refusal := protected.errors.get(protected.cell.generator):
        raise Refusal(refusal)
    if print_failures(results):
        return 1
    table = load_table(store, dataset, protected.replicates[0].key, protected.cell)
    export = Export(results, dataset, table, protected, untouched, arguments.out.name, file_format)
    note, found = arguments.out.with_name(f"{arguments.out.name}.note.txt"), export.clearance
    # First, since the report on a file that fails is wanted too.
    write_report(arguments.report, results, export)
    write_output(arguments.out, export.content)
    write_output(note, export.note.encode())
    rows = f"{len(table):,} {'protected ' * found.is_checked}rows"
    paragraph(f"{found.headline}. Wrote {rows} to {arguments.out}. Send {note.name} with it.")
    for check in found.checks.all:
        paragraph(f"{check.title}: {check.mark}. {check.sentence}", "  ")
    for sentence in export.what_was_done():
        paragraph(sentence, "  ")
    for warning in (*found.faults, *found.warnings):
        paragraph(warning, "  ! ")
    print_scoreboard(results, [("this file", protected), ("before protection", untouched)])
    print(f"SHA-256 {export.sha256}")
    print_notes(results)
    return 0


def _show_labels(schema: Schema) -> None:
    say(LOOK_THROUGH)
    labels = verbatim_labels(schema)
    for name, levels in labels.items():
        if levels:
            say(printable(f"  {name}: {', '.join(levels)}"))
    if plain := [name for name, levels in labels.items() if not levels]:
        say(printable(f"  Names alone: {', '.join(plain)}"))
    if warning := birth_date_warning(schema):
        say(printable(f"{warning} Leave it out if the recipient does not need it."))


def _shares(texts: list[str]) -> dict[str, float] | None:
    try:
        shares = {label: float(share) for label, share in (text.rsplit("=", 1) for text in texts)}
        return ExportRequest(class_shares=shares).class_shares or None
    except ValueError as error:
        raise Refusal("--share takes a class and a number from 0 up, such as yes=0.5.") from error
