"""The shipped results: small, without rows, and still what the code computes."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.drivers.running import start, work_here
from engine.data.outcome import Measure
from engine.scores.correlation import AGREEMENT, DISTANCE
from engine.scores.prediction import CLASSIFIERS, FOREST, Predictions
from engine.store.loading import load_run
from engine.study.results import CellResult
from engine.teaching.paper import shipped as shipping
from engine.teaching.paper.claims import Ruling, check_claims
from engine.teaching.paper.grid import cells_not_run, paper_cells, paper_study
from engine.teaching.paper.shipped import FOLDER, merged, shipped

F1 = FOREST.score(Measure.F1)
REMEDY = "The shipped results are stale: see 'The paper study' in docs/architecture.md."


@pytest.mark.parametrize("data", ["alternating:500", "breast-cancer"])
def test_cheap_cells_still_come_out_as_shipped(store, data):
    run = start(
        store,
        data,
        ["independent", "cart", "matched", "copula"],
        1,
        seed=paper_study().seed,
        classifiers=["xgboost"],
    )
    work_here(store)
    (fresh,) = load_run(store, run)
    stored = shipped()[fresh.schema.name]
    assert stored.dataset == fresh.dataset, REMEDY
    by_label = {result.label: result for result in (stored.real, *stored.cells)}
    for result in (fresh.real, *fresh.cells):
        ours, theirs = (one.replicates[0].values for one in (result, by_label[result.label]))
        ours = {score: value for score, value in ours.items() if score not in shipping.LEFT_OUT}
        assert ours.keys() <= theirs.keys(), REMEDY
        # Fitted curves and calibrations end on other last digits on other processors.
        is_exact = result.label in ("real", "independent", "cart")
        is_same_forest = by_label[result.label].of(FOREST)[0].own_trees
        for score in ours if is_exact else (DISTANCE, AGREEMENT):
            tolerance = {"rel": 1e-4, "abs": 1e-6} if is_exact else {"rel": 0.05, "abs": 1e-4}
            if score in FOREST.scores and not is_same_forest:
                # Two seeds of scikit-learn's differ by as much, and more if nothing is learnt.
                tolerance = {"abs": 0.12 if result.label == "independent" else 0.03}
            assert ours[score] == (theirs[score] and pytest.approx(theirs[score], **tolerance)), (
                f"{result.label} {score.name}. {REMEDY}"
            )


def test_the_cells_that_the_manual_lists_are_shipped_whole():
    for name, results in shipped().items():
        is_small = results.train_rows < 1000
        found = {result.label: result for result in results.cells}
        for cell in paper_cells():
            is_listed = {
                "great": name.endswith(":500"),
                "tabula, paper, 300 epochs": name == "alternating:500",
                "tabula, paper, 1,000 epochs": False,
            }
            if is_listed.get(cell.label, is_small or cell.epochs != 10_000):
                counts = [
                    len(found[cell.label].values(c.score(Measure.F1))) for c in CLASSIFIERS.values()
                ]
                assert counts == [10, 10, int(is_small)], (name, cell.label)


def array_lengths(value):
    if isinstance(value, np.ndarray):
        yield len(value)
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from array_lengths(part)


def test_the_shipped_files_are_small_and_hold_no_rows():
    files = list(FOLDER.glob("*.json"))
    assert len(files) == 11
    assert sum(path.stat().st_size for path in files) < 5_000_000
    for results in shipped().values():
        for result in results.cells:
            assert {"processor", "sdv", "synthscope"} <= result.replicates[0].making.machine.keys()
            dumped = [s.model_dump() for r in result.replicates for s in r.scores.values()]
            assert max(array_lengths(dumped)) <= len(results.schema.used)


def test_shipping_keeps_what_the_figures_need(store, tmp_path, monkeypatch):
    run = start(store, "breast-cancer", ["cart"], 2)
    work_here(store)
    (fresh,) = load_run(store, run)
    monkeypatch.setattr(shipping, "FOLDER", tmp_path)
    back = shipping._results(json.loads(shipping.write(fresh).read_text()))
    assert back.cells[0].mean_matrix() == pytest.approx(fresh.cells[0].mean_matrix(), abs=1e-5)
    assert back.cells[0].values(F1) == pytest.approx(fresh.cells[0].values(F1), abs=1e-5)
    assert back.band(DISTANCE) == pytest.approx(fresh.band(DISTANCE), rel=1e-4)


def claims_of(is_kept):
    return check_claims(
        {
            name: replace(results, others=[r for r in results.others if is_kept(r.label)])
            for name, results in shipped().items()
        }
    )


def test_added_generators_have_no_say_in_the_claims_but_great_on_language_models():
    ours, claims = ("matched", "independent", "tabula, compact", "diffusion"), claims_of(bool)
    assert claims_of(lambda label: label not in ours) == claims
    (changed,) = set(claims) - set(claims_of(lambda label: label != "great"))
    assert "Language" in changed.statement
    for none in (check_claims({}), claims_of(lambda label: label in ("great", "diffusion"))):
        assert {claim.ruling for claim in none} == {Ruling.NOT_TESTED}


@pytest.mark.parametrize(("f1", "outcome"), [(0.1, Ruling.HOLDS), (0.99, Ruling.FAILS)])
def test_a_claim_follows_the_results(f1, outcome):
    results = shipped()["Body Performance"]
    copula = next(result for result in results.cells if result.label == "copula")
    changed = replace(
        copula.replicates[0], scores={FOREST: Predictions(measures={Measure.F1: {"value": f1}})}
    )
    study = merged([replace(results, others=[CellResult(copula.cell, [changed])])])
    assert [claim.ruling for claim in check_claims(study) if "copula fails" in claim.statement] == [
        outcome
    ]


@pytest.mark.parametrize(
    ("like", "outcome"), [("independent", Ruling.HOLDS), ("matched", Ruling.FAILS)]
)
def test_a_language_model_that_is_run_later_tests_its_claim(like, outcome):
    results = shipped()["weak:5000"]
    great = next(cell for cell in cells_not_run(results, FOREST) if cell.generator == "great")
    scores = next(result.replicates for result in results.cells if result.label == like)
    study = merged([results, replace(results, others=[CellResult(great, scores)])])
    (claim,) = (claim for claim in check_claims(study) if "Language" in claim.statement)
    assert claim.ruling == outcome
    assert "It rests on weak:5000." in claim.numbers
    assert great not in cells_not_run(study["weak:5000"], FOREST)
