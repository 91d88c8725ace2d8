"""Demo mode: whose runs a visitor has, what they are offered, and how a teacher clears up."""

from argparse import Namespace

import pytest

from benchmarks.drivers.running import start
from engine.api.offers import suits_a_demo
from engine.api.proposals import propose
from engine.api.teaching import paper_cells, propose_cell
from engine.api.workspace import Workspace
from engine.cli import dashboard
from engine.errors import Refusal
from engine.scores.prediction import GATE
from engine.store.database import Store, demo_home
from engine.study.spec import Study

SMALL = Study(datasets=["weak:50"], generators=["cart"], replicates=1)


def test_a_visitor_sees_their_own_runs_alone(store):
    start(store)
    first, second = (Workspace(store, name) for name in ("first", "second"))
    hers, his = (one.start(propose(SMALL)) for one in (first, second))
    assert (first.runs(), second.runs()) == ([hers], [his])
    assert Workspace(store, "third").runs() == []
    with pytest.raises(Refusal, match="another visitor's"):
        second.run(hers.id)


def test_the_teacher_clears_the_demo_and_never_their_own_store(store, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_HOME", str(store.home))
    start(store)
    demo = Store(demo_home())
    for name in ("first", "second"):
        Workspace(demo, name).start(propose(SMALL))
    with pytest.raises(Refusal, match="needs --demo"):
        dashboard.run(Namespace(clear=True, demo=False, host=None))
    assert dashboard.run(Namespace(clear=True, demo=True, host=None)) == 0
    assert Workspace(demo).runs() == list((demo.home / "tables").iterdir()) == []
    assert len(Workspace(store).runs()) == 1


@pytest.mark.parametrize("table", ["weak:500", "weak:10000"])
def test_a_cell_of_the_paper_is_offered_exactly_where_it_is_accepted(store, table):
    def is_accepted(cell):
        try:
            Workspace(store, "student").check(propose_cell(table, cell, GATE))
        except Refusal:
            return False
        return True

    offered = [cell for cell in paper_cells() if suits_a_demo(table, cell, GATE)]
    assert offered == list(filter(is_accepted, paper_cells()))
    assert 0 < len(offered) < len(paper_cells())
