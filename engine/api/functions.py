"""What `import synthscope` offers, and the commands call. Each waits until its run has ended."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd
from pydantic import PositiveInt

from engine.api.comparison import Comparison
from engine.api.export import Export, note_path
from engine.api.options import (
    Data,
    Names,
    Reading,
    Settings,
    Shares,
    as_file,
    checked,
    cohort_of,
    opened,
    study_on,
)
from engine.api.outputs import check_apart, check_output, files_read, write_output
from engine.api.proposals import Proposal, propose, propose_beside
from engine.api.waiting import carry_out
from engine.api.warming import warm
from engine.data.dataset import Schema
from engine.data.writers import Format, format_of, table_bytes
from engine.errors import Failure, Refusal
from engine.export.labels import LOOK_THROUGH, birth_date_warning, verbatim_labels
from engine.export.parts import Parts
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset, load_like, load_with_unseen_rows, named_file
from engine.paths import expanded
from engine.protection.request import parse_request
from engine.study.plan import plan_export, plan_raw
from engine.study.spec import Study, parse_study, read_study
from engine.teaching.paper.grid import paper_study
from engine.terminal import note, printable, say

FRAME = "DataFrame"


@checked
def compare(
    data: Data,
    *,
    generators: Names | None = None,
    replicates: int | None = None,
    epochs: PositiveInt | Sequence[PositiveInt] | None = None,
    classifiers: Names | None = None,
    settings: Settings | None = None,
    seed: int = 0,
    name: str = FRAME,
    report: str | Path | None = None,
    progress: bool = True,
    ask: bool = False,
    **reading: Unpack[Reading],
) -> Comparison:
    """Score generators on a table, and say which to use.

    `name` is what the dashboard calls a DataFrame. With `ask`, a terminal is asked before work of
    over ten minutes. A generator that fails is listed in `failures`, and the rest are judged.
    """
    if generators is not None and not generators:
        raise Refusal("Name at least one generator.")
    inputs = _prepare([report], [data, reading.get("columns")])
    table = opened(data, name)
    grid = {"generators": generators, "epochs": epochs, "classifiers": classifiers}
    study = study_on(table, reading, **grid, replicates=replicates, settings=settings, seed=seed)
    dataset = load_dataset(table, study.datasets[0].columns, study.seed)
    (comparison,) = carry_out(propose(study, [dataset]), inputs, progress=progress, ask=ask)
    if report:
        comparison.report(report)
    return comparison


@checked
def evaluate(
    real: Data,
    synthetic: Data,
    *,
    test: Data | None = None,
    classifiers: Names | None = None,
    seed: int = 0,
    name: str = FRAME,
    report: str | Path | None = None,
    progress: bool = True,
    ask: bool = False,
    **reading: Unpack[Reading],
) -> Comparison:
    """Score a synthetic table that was made elsewhere, from all the rows of `real`.

    Prediction and privacy can be judged only with `test`: real rows that its maker never saw.
    """
    inputs = _prepare([report], [real, synthetic, test, reading.get("columns")])
    table, made = opened(real, name), as_file(synthetic, "synthetic")
    fields = {"generators": (), "classifiers": classifiers, "name": f"Evaluation of {made.name}"}
    study = study_on(table, reading, **fields, seed=seed)
    choices = study.datasets[0].columns
    if test is None:
        dataset = load_dataset(table, choices, study.seed, split=False)
    else:
        dataset = load_with_unseen_rows(table, as_file(test, "test"), choices, study.seed, note)
    rows = load_like(made, dataset.schema, choices, note)
    proposal = propose_beside(study, dataset, made.name, rows)
    (comparison,) = carry_out(proposal, inputs, progress=progress, ask=ask)
    if report:
        comparison.report(report)
    return comparison


@checked
def generate(
    data: Data,
    *,
    generator: str = "matched",
    rows: int | None = None,
    shares: Shares | None = None,
    means: Mapping[Any, float] | None = None,
    epochs: PositiveInt | None = None,
    settings: Settings | None = None,
    raw: bool = False,
    plain: bool = False,
    seed: int = 0,
    name: str = FRAME,
    out: str | Path | None = None,
    report: str | Path | None = None,
    progress: bool = True,
    ask: bool = False,
    **reading: Unpack[Reading],
) -> Export:
    """Make a synthetic table that is protected and checked, and save it if `out` is given.

    `shares` and `means` change the cohort: `{"diabetes": {"yes": 0.4}}` and `{"age": 70}`.
    A table that fails a privacy check is refused, though its `report` is written. `raw` fits on
    all rows and gives the generator's own output, unprotected and unchecked. `plain` saves it
    with commas, points and ISO dates, however the real file is spelled.
    """
    # The copy keeps its columns, whatever the caller does with theirs before reading the table.
    frame = data.copy(deep=False) if isinstance(data, pd.DataFrame) else None
    path = Path(out or "synthetic.csv")
    form = format_of(path)
    inputs = _prepare([out, out and note_path(path), report], [data, reading.get("columns")])
    if raw and (shares or means or report):
        raise Refusal(
            "A raw table is the generator's untouched output: no shares, no means, and no report."
        )
    table, request = opened(data, name), parse_request(rows=rows)
    source = Path(table).name if isinstance(table, str) else name
    title = f"Export to {path.name}" if out else f"Export of {source}"
    fields = {"generators": generator, "epochs": epochs, "settings": settings, "name": title}
    study = study_on(table, reading, **fields, replicates=1, seed=seed)
    dataset = load_dataset(table, study.datasets[0].columns, study.seed, split=not raw)
    if raw:
        plan = plan_raw(study, dataset, request.rows)
    else:
        request = parse_request(rows=rows, cohort=cohort_of(dataset.schema, shares, means))
        plan = plan_export(study, dataset, study.cells()[0], request)
        _show_labels(dataset.schema)
    (comparison,) = carry_out(Proposal(study, [plan]), inputs, progress=progress, ask=ask)
    made = None if raw else comparison.results.exports[0]
    parts = made and Parts(comparison.results, made)
    if parts and any(generator in table.errors for table in parts.tables):
        raise Refusal(parts.error)
    if comparison.failures:
        raise Failure(" ".join(comparison.failures))
    file = replace(comparison.file(made, path.name, form), is_plain=plain) if made else None
    export = Export(comparison, file, frame)
    # First, since the report on a file that fails is wanted too.
    if report:
        export.report(report)
    if export.file:
        export.file.refuse_failure()
    if out:
        export.save(path, plain=plain)
    return export


def run_study(
    file: str | Path, *, cluster: str | None = None, ask: bool = False, **narrowed: object
) -> list[Comparison]:
    """Run a study file, or `paper`, with `narrowed` in place of its fields."""
    is_paper = str(file) == "paper"
    study = paper_study() if is_paper else read_study(expanded(file))
    study = parse_study(study.model_dump() | {k: v for k, v in narrowed.items() if v})
    inputs = files_read(file, *(source.data for source in study.datasets))
    proposal = propose(_at_hand(study) if is_paper else study)
    return carry_out(proposal, inputs, ask=ask, cluster=cluster)


def write_built_in(name: str, path: Path, seed: int) -> None:
    if named_file(name):
        raise Refusal(
            "data writes built-in tables only. For a synthetic copy of a file, use generate."
        )
    form = format_of(path)
    path = check_output(path, files_read(name))
    dataset = load_dataset(name, Choices(), seed, split=False)
    write_output(path, table_bytes(dataset.numbered, dataset.schema, form, form is Format.CSV))


def _prepare(outputs: Sequence[str | Path | None], inputs: Sequence[object]) -> tuple[Path, ...]:
    """Check the outputs, and give the inputs' files. The workers warm up while those are read."""
    files = files_read(*inputs)
    check_apart([check_output(path, files) for path in outputs if path])
    warm()
    return files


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
