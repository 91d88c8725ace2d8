"""One run's results on one dataset, and all that can be asked of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, cast

import pandas as pd

from engine.analyses.baseline import Baseline, baseline
from engine.analyses.conclusions import Conclusions, conclusions, usual_analysis
from engine.analyses.group_scores import GroupRow, by_group
from engine.analyses.survival import Curves, survival_curves
from engine.api.memo import Memo, forget_tables, stored_dataset, stored_table
from engine.api.outputs import check_output, write_output
from engine.api.workspace import Run
from engine.data.analysis import Analysis
from engine.data.dataset import Dataset
from engine.data.outsider import Outsider
from engine.data.writers import FORMULA, Format
from engine.errors import Refusal
from engine.export.file import ExportedFile
from engine.generators.protocol import Value
from engine.scores.privacy import PRIVACY, Privacy
from engine.store import runs
from engine.store.database import Store
from engine.store.loading import load_results
from engine.store.recording import Requeued
from engine.study.cells import Item
from engine.study.results import CellResult, ExportResult, Results
from engine.tasks.scoring import score
from engine.verdict.decision import Verdict, decide, worst_change
from engine.verdict.findings import checks_of, worst_pair
from engine.verdict.predictors import Picks, picks
from engine.verdict.privacy_checks import Checks, check_privacy
from engine.verdict.scoreboard import headline_scores

if TYPE_CHECKING:
    from engine.api.figures import Figures

Chosen = str | CellResult | None
"""By its label in `scores`; None takes the verdict's first choice."""


@dataclass(eq=False, repr=False)
class Comparison(Memo):
    """The results as they stood when it was loaded."""

    store: Store
    run: str
    """Its id."""
    number: int
    """Among the run's datasets."""
    results: Results
    inputs: tuple[Path, ...] = ()
    """The files that it was made from, which nothing is written over."""
    wait: Callable[[], object] | None = None
    """Where the caller can wait: returns once the run has ended."""

    @classmethod
    def load(cls, store: Store, run: str, number: int = 0) -> "Comparison":
        return cls(store, run, number, load_results(store, run, number))

    @property
    def scores(self) -> pd.DataFrame:
        """Give the records of `--json`: a row for each replicate of each generator."""
        return pd.DataFrame(self.records())

    def records(self) -> list[dict[str, Value]]:
        """List each replicate's scores, with what the verdict says of its generator."""
        judged = {one.result: one for one in self.verdict.ranking} if self.verdict else {}
        records = []
        for result in self.results.cells:
            said: dict[str, Value] = dict.fromkeys(["standing", "finding", "remarks"])
            if one := judged.get(result):
                said["standing"], said["finding"] = str(one.standing), one.findings.effects.finding
                said["remarks"] = " ".join(one.remarks)
            records += [record | said for record in self.results.records([result])]
        return records

    @cached_property
    def verdict(self) -> Verdict | None:
        """Say which generator to use. None while no generator is fully scored."""
        return decide(self.results)

    @property
    def notes(self) -> list[str]:
        return self.results.notes()

    @property
    def failures(self) -> list[str]:
        return self.results.failures()

    @cached_property
    def figures(self) -> "Figures":
        # Plotly is slow to import, and most commands draw nothing.
        from engine.api.figures import Figures

        return Figures(self)

    @cached_property
    def dataset(self) -> Dataset:
        bare = stored_dataset(self.store, self.results.dataset)
        return bare.described_as(self.results.schema)

    def cell(self, generator: Chosen = None) -> CellResult:
        if isinstance(generator, CellResult):
            return generator
        if generator is None and self.verdict:
            return self.verdict.ranking[0].result
        ready = {result.label: result for result in self.results.cells if result.replicates}
        if not isinstance(generator, str) or generator not in ready:
            raise Refusal(f"This run has tables of {list(ready)}, not of {generator!r}.")
        return ready[generator]

    def table(self, generator: Chosen = None, index: int = 0) -> pd.DataFrame:
        """Read one of a cell's tables as the engine holds it. It is unprotected."""
        result = self.cell(generator)
        key, cell = result.replicates[index].key, result.cell.model_dump_json()
        try:
            return stored_table(self.store, self.results.dataset, key, cell)
        except Requeued:
            if self.wait is None:
                raise
        self.wait()
        return stored_table(self.store, self.results.dataset, key, cell)

    def tables(self, result: CellResult) -> list[pd.DataFrame]:
        return [self.table(result, index) for index in range(len(result.replicates))]

    def predictors(self, generator: Chosen = None) -> Picks | None:
        """Compare the strongest predictors with the real rows'."""
        return picks(self.results, self.cell(generator))

    def worst_pair(self, generator: Chosen = None) -> tuple[str, str]:
        """Name the two columns whose correlation moved most."""
        worst, used = worst_pair(self.results, self.cell(generator)), self.results.schema.used
        return (
            (worst[0].column.name, worst[1].column.name) if worst else (used[0].name, used[-1].name)
        )

    def worst_change(self, generator: Chosen = None) -> str | None:
        """Say in a sentence how far that pair's correlation moved."""
        result = self.cell(generator)
        return worst_change(self.results, result, result.label)

    def analysis(self, outcome: str | None = None) -> Analysis:
        """Give the analysis that the run names, or else the default one."""
        return self.results.schema.analysis or self.once(usual_analysis, self.dataset, outcome)

    def conclusions(
        self,
        generator: Chosen = None,
        exposure: str | None = None,
        adjust: Sequence[str] = (),
        outcome: str | None = None,
    ) -> Conclusions:
        """Fit one regression to real and synthetic rows: without `exposure`, the run's own.

        Of a target with many classes, `outcome` is the one that counts as the event.
        """
        result, analysis = self.cell(generator), self.results.schema.analysis
        if exposure is not None or adjust:
            analysis = _named(exposure, adjust)
        # A table whose maker saw the test rows was made from the whole file.
        supplied = result.cell.supplied
        dataset = self.dataset.whole() if supplied and supplied.saw_test else self.dataset
        return conclusions(dataset, self.tables(result), analysis, outcome)

    def survival(self, generator: Chosen = None, by: str | None = None) -> Curves:
        """Estimate Kaplan-Meier curves of the whole file and the first table, by the exposure."""
        return survival_curves(self.dataset, self.table(generator), by or self.analysis().exposure)

    def baseline(
        self, generator: Chosen = None, by: str | None = None, columns: Sequence[str] = ()
    ) -> Baseline:
        """Describe each arm of the whole file and the first table: by default, as analysed."""
        chosen = _named(by or self.analysis().exposure, columns or self.analysis().names)
        return baseline(self.dataset, self.table(generator), str(chosen.exposure), chosen.adjust)

    def subgroups(
        self, by: str, generator: Chosen = None, outcome: str | None = None
    ) -> list[GroupRow]:
        """Compare each group's share, outcome and prediction with the real rows'."""
        result = self.cell(generator)
        return by_group(self.results, self.dataset, result, self.tables(result), str(by), outcome)

    def checks(self, generator: Chosen = None, outsider: Outsider | None = None) -> Checks:
        """Give the privacy checks or, for another outsider than the run's, check a table anew."""
        result, results = self.cell(generator), self.results
        if outsider is None or outsider == results.schema.outsider:
            return checks_of(results, result)
        item = Item(cell=result.cell, replicate=1, seed=0, family=PRIVACY.name, outsider=outsider)
        scores = cast(Privacy, score(self.dataset, self.table(result), item))
        return check_privacy([scores], results.patients.test)

    def file(self, made: ExportResult, name: str, form: Format) -> ExportedFile:
        """Turn a finished export into a file of this name and format."""
        table = self.table(made.protected)
        return ExportedFile(self.results, self.dataset, table, made, name, form)

    def report(self, path: str | Path | None = None, file: ExportedFile | None = None) -> str:
        """Render the report as HTML, and write it to `path` if one is given."""
        from engine.figures.report import report

        page = report(self.results, self.dataset, file, self.table)
        if path:
            write_output(check_output(path, self.inputs), page.encode())
        return page

    def scores_csv(self) -> bytes:
        """Write `scores` as CSV. A file's name, like any of the user's text, is no formula."""
        inert = self.scores.map(lambda v: f"'{v}" if isinstance(v, str) and FORMULA.match(v) else v)
        return inert.to_csv(index=False).encode("utf-8-sig")

    def drop(self, run: Run, *results: CellResult) -> None:
        """Delete some cells' tables and scores."""
        runs.drop_cells(run.store, self.run, self.number, [one.cell for one in results])
        forget_tables()

    def __repr__(self) -> str:
        return f"<Comparison of {self.results.schema.name}: {self.verdict or 'no verdict yet'}>"

    def _repr_html_(self) -> str:
        from engine.figures import tables

        card = tables.verdict_card(self.verdict) if self.verdict else ""
        board = tables.scoreboard(self.results, headline_scores(self.results), self.verdict)
        failures = "".join(f"<p>{escape(failure)}</p>" for failure in self.failures)
        return f"<style>{tables.stylesheet()}</style>{card}{board}{failures}"


def _named(exposure: str | None, adjust: Sequence[str]) -> Analysis:
    names = dict.fromkeys([adjust] if isinstance(adjust, str) else map(str, adjust))
    exposure = None if exposure is None else str(exposure)
    return Analysis(exposure=exposure, adjust=tuple(name for name in names if name != exposure))
