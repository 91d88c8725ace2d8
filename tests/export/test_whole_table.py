"""An export learns from all the patients, and a rehearsal is tested in its place."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.api.workspace import Workspace
from engine.data.numeric import to_matrix
from engine.data.trial import COLUMNS, simulate_trial
from engine.errors import Refusal
from engine.export.gate import OWN_ROWS
from engine.scores.privacy import PRIVACY
from engine.tasks.scoring import score
from engine.verdict.privacy_checks import Mark
from tests.copiers import MEASUREMENTS, QUESTIONNAIRE, WIDE
from tests.export.exporting import exported, opened, planned, split_trial


@pytest.fixture(scope="module")
def export(shared_store):
    return exported(shared_store, split_trial(500))


def test_the_file_learns_from_the_test_patients_too(store):
    dataset = MEASUREMENTS.dataset(400, 100)
    dataset = replace(dataset, test=dataset.test.assign(x0=dataset.test.x0 + 50))
    export = exported(store, dataset, "independent")
    assert len(export.file.table) == 500
    assert (export.file.table.x0 > 25).mean() == pytest.approx(0.2, abs=0.05)
    assert export.comparison.table(export.file.tested).x0.max() < 25


def test_the_rehearsal_has_as_many_rows_for_each_patient_and_is_a_task_of_its_own(store):
    dataset = split_trial(300)
    export = exported(store, dataset, rows=900)
    assert (export.rows, len(export.comparison.table(export.file.tested))) == (900, 720)
    work = planned(dataset).plans[0].work
    assert len({w.batch for w in work if w.cell.is_generated and not w.needs}) == 2


def test_the_files_own_scores_are_against_all_the_patients(export):
    summary, whole = json.loads(json.dumps(export.summary())), split_trial(500).whole().train
    real, made = (np.corrcoef(to_matrix(t, COLUMNS).T) for t in (whole, export.file.table))
    distance = np.square(real - made).sum()
    assert summary["scores"]["correlation_distance"] == pytest.approx(distance, rel=1e-4)
    assert summary["scores"]["real_effect"] == summary["scores"]["whole_effect"]
    assert {"c_index_forest", "pmse", "copying", "membership_auc"} <= set(summary["rehearsed"])
    assert not {"correlation_distance", "effect", "unique_matches"} & set(summary["rehearsed"])
    assert [c["title"] for c in summary["checks"] if c["of"] == "file"] == [OWN_ROWS]


def test_the_note_and_the_report_say_what_was_rehearsed(export):
    assert "from 500 real rows" in export.note
    assert "by 1.41" in export.note
    for text in (export.note, export.report(), export._repr_html_()):
        assert "those of a rehearsal" in text


@pytest.mark.parametrize("is_simulated", [True, False])
def test_test_rows_that_are_not_the_users_need_no_rehearsal(store, is_simulated):
    dataset = simulate_trial(200, 0)
    if not is_simulated:
        apart = {"true_predictors": (), "tested_apart": True}
        dataset = replace(dataset, schema=dataset.schema.model_copy(update=apart))
    export = exported(store, dataset)
    assert (export.rows, export.rehearsed) == (200, [])
    assert export.scores["membership_auc"].notna().all()
    assert "rehearsal" not in export.note


def test_a_file_whose_rehearsal_fails_does_not_leave(store):
    export = exported(store, WIDE.dataset(160, 100), rows=2600)
    assert export.file.clearance.checks.membership.mark is Mark.FAIL
    with pytest.raises(Refusal, match="was not written"):
        _ = export.file.content


def test_a_file_does_not_leave_before_its_rehearsal_is_scored(export):
    file = opened(export.comparison.store, export.comparison.run).file
    file.tested.awaited.add(PRIVACY.name)
    with pytest.raises(Refusal, match="still being made"):
        _ = file.content


def test_a_file_that_copies_the_test_patients_fails_though_its_rehearsal_passed(store):
    dataset = MEASUREMENTS.dataset(400, 100)
    export = exported(store, dataset, "independent")
    assert export.file.clearance.passes
    file = opened(store, export.comparison.run).file
    item = next(
        w.item
        for w in planned(dataset, "independent").plans[0].work
        if w.cell.is_file and w.item.family == PRIVACY.name
    )
    copied = pd.concat([file.table[:400], dataset.test], ignore_index=True)
    file.protected.replicates[0].scores[PRIVACY] = score(dataset, copied, item)
    assert [check.title for check in file.clearance.checks.marked(Mark.FAIL)] == [OWN_ROWS]


def test_where_chance_matches_are_common_the_whole_file_keeps_them_and_passes(store):
    export = exported(store, QUESTIONNAIRE.dataset(2400, 600), "matched")
    assert export.rows == 3000
    assert export.scores["unique_matches"][0] > 0.02
    assert export.file.clearance.passes


def test_deleting_an_export_leaves_none_of_its_tables(store):
    export = exported(store, split_trial(200))
    view = export.comparison
    view.drop(Workspace(store).run(view.run), *export.file.parts.tables)
    assert not store.query("SELECT 1 FROM items WHERE method = 'cart'")
