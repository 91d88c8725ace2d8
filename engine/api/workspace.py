"""One person's runs: starting, following, changing and deleting them."""

from dataclasses import dataclass

from engine.api.memo import forget_tables
from engine.api.proposals import Proposal
from engine.data.dataset import Dataset
from engine.errors import Refusal
from engine.scores.registry import families_for
from engine.store import loading, progress, runs
from engine.store.database import Store
from engine.store.holders import other_holders
from engine.store.progress import Stage, Status
from engine.store.queue import LOCAL
from engine.study.costs import scoring_cost, synthesis_cost, waiting_time
from engine.study.demo import check_caps
from engine.study.spec import Study

__all__ = ["Run", "Stage", "Status", "Workspace"]

NOT_YOURS = "This run has been deleted, or is another visitor's: only whoever started it sees it."


@dataclass(frozen=True)
class Run:
    store: Store
    id: str
    name: str
    opened: float
    """When it was last started, in seconds since 1970."""

    @property
    def study(self) -> Study:
        return runs.study_of(self.store, self.id)

    def status(self) -> Status:
        return progress.status(self.store, self.id)

    def failures(self) -> list[tuple[str, str]]:
        return loading.failures(self.store, self.id)

    def dataset_names(self) -> list[str]:
        return [name for _, name in loading.points_of(self.store, self.id)]

    def cancel(self) -> None:
        runs.cancel(self.store, self.id)

    def resume(self) -> None:
        runs.resume(self.store, self.id)

    def rename(self, name: str) -> None:
        runs.rename(self.store, self.id, name)

    def delete(self) -> None:
        runs.delete(self.store, self.id)
        forget_tables()


@dataclass(frozen=True)
class Workspace:
    store: Store
    visitor: str | None = None
    """In a demo, who is asking. Otherwise there is one user, who owns every run."""

    def runs(self) -> list[Run]:
        """List the runs, the newest first. A visitor has their own alone."""
        return [
            Run(self.store, id_, name, opened)
            for id_, name, opened, owner in runs.rows_of_runs(self.store)
            if self.visitor in (None, owner)
        ]

    def run(self, id_: str) -> Run:
        for run in self.runs():
            if run.id == id_:
                return run
        raise Refusal(NOT_YOURS if self.visitor else runs.GONE)

    def other_holders(self, run: Run) -> list[Run]:
        """List the other runs that hold rows of this run's real table."""
        holders = other_holders(self.store, run.id)
        return [one for one in self.runs() if one.id in holders]

    def estimate(self, proposal: Proposal) -> float:
        """Estimate the seconds that it would take here, counting nothing that is finished."""
        return progress.estimate(self.store, proposal.plans)

    def generator_seconds(self, study: Study, dataset: Dataset) -> dict[str, float]:
        """Estimate each of a study's generators alone, with its scores."""
        paces, seconds = progress.paces(self.store), {}
        families = families_for(dataset.schema, study.classifiers)
        for name in study.generators:
            cells = [cell for cell in study.cells() if cell.generator == name]
            scorings = [
                scoring_cost(dataset, one, cells[-1]) for one in families
            ] * study.replicates
            making = waiting_time([synthesis_cost(dataset, cells[-1], study.replicates)], paces)
            seconds[name] = making + waiting_time(scorings * len(cells), paces)
        return seconds

    def check(self, proposal: Proposal) -> None:
        """Refuse what this person may not start."""
        if proposal.onto:
            self.run(proposal.onto[0])
        if self.visitor:
            check_caps(proposal.plans)

    def start(self, proposal: Proposal, place: str = LOCAL) -> Run:
        """Queue the work. Asking again for the very same thing resumes that run."""
        self.check(proposal)
        if proposal.onto is None:
            return self.run(
                runs.add(self.store, proposal.study, proposal.plans, place, self.visitor)
            )
        run, point = proposal.onto
        runs.extend(self.store, run, proposal.study, proposal.plans[0], point)
        return self.run(run)
