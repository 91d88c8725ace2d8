"""A score that cannot be computed is absent, with a note, and never a perfect 0."""

from dataclasses import replace

import pytest

from engine.data.simulation import Simulation, simulate
from engine.figures.report import report
from engine.scores.correlation import AGREEMENT, DISTANCE, TEST_DISTANCE
from engine.scores.pmse import PMSE
from engine.verdict.decision import decide
from engine.verdict.scoreboard import summary
from tests.judging import results_of

WHOLE = simulate(Simulation(structure="strong", rows=60, features=3), 0)
FRESH = simulate(Simulation(structure="strong", rows=60, features=3), 1).train


def with_nothing_in_common(table):
    """Each predictor is known of other patients, and the target never varies."""
    apart = {
        name: table[name].where(table.index % 3 == n) for n, name in enumerate(list(table)[:3])
    }
    return table.assign(**apart, y=table["y"].where(table["y"] == table["y"][0], table["y"][0]))


@pytest.mark.parametrize(
    ("dataset", "table", "absent", "note"),
    [
        (replace(WHOLE, test=WHOLE.test[:4]), FRESH, [TEST_DISTANCE, PMSE], "5 test rows"),
        (replace(WHOLE, train=with_nothing_in_common(WHOLE.train)), FRESH, [DISTANCE], "training"),
        (WHOLE, with_nothing_in_common(FRESH), [AGREEMENT], "no target agreement"),
    ],
)
def test_a_score_without_a_basis_is_absent_and_the_rest_is_judged(dataset, table, absent, note):
    results = results_of(dataset, made=[table])
    for score in absent:
        assert results.records()[0][score.name] is None
        assert summary(results.cells[0], score) == "–"
    assert any(note in said for said in results.notes())
    assert decide(results).headline
    assert "made" in report(results, dataset, None, lambda *_: table)
