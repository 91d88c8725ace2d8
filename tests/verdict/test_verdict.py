"""Each of the verdict's guards can fire, and none fires on fresh real rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.encoder import Encoder
from engine.data.numeric import from_matrix
from engine.data.simulation import Simulation, simulate
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS
from engine.scores.correlation import CORRELATION
from engine.verdict.decision import Standing, decide
from engine.verdict.findings import examine
from engine.verdict.privacy_checks import Mark
from tests.judging import results_of

REPLICATES = 3
SCALES = tuple(Column(name=f"item{i}", kind=Kind.ORDINAL, levels=tuple("0123")) for i in range(9))
SURVEY = Schema(
    name="survey",
    columns=(*SCALES, Column(name="ill", kind=Kind.BINARY, levels=("no", "yes"))),
    target="ill",
    positive="yes",
)


def continuous(seed, structure="alternating"):
    return simulate(Simulation(structure=structure, rows=500), seed)


def survey(seed):
    """Most people answer 0 to nearly everything, so most rows have a twin."""
    rng = np.random.default_rng(seed)
    mood = rng.normal(size=(2500, 1))
    answers = np.digitize(mood + rng.normal(0, 0.7, (2500, 9)), [1.0, 1.8, 2.3])
    table = from_matrix(
        np.column_stack([answers, mood[:, 0] + rng.normal(0, 0.7, 2500) > 1]), SURVEY.columns
    )
    return Dataset(SURVEY, table[:2000], table[2000:].reset_index(drop=True))


def fresh(make, first=100):
    return [make(first + number).train for number in range(REPLICATES)]


def generated(dataset, name, seed=1):
    encoder, generator = Encoder(dataset.schema, dataset.train), GENERATORS[name]
    model = generator.fit(encoder.encoded, Training(seed, generator.resolve({})))
    return [
        encoder.decode(model.sample(len(dataset.train), 10 * seed + n)) for n in range(REPLICATES)
    ]


def noisy(dataset, seed):
    rng, table = np.random.default_rng(seed), dataset.train.copy()
    for column in dataset.schema.predictors:
        values = table[column.name]
        if column.is_category:
            table[column.name] = values.mask(rng.random(len(table)) < 0.01, rng.permutation(values))
        else:
            table[column.name] += rng.normal(0, 0.01 * values.std(), len(table))
    return table


def standings(verdict):
    return {one.result.label: one.standing for one in verdict.ranking}


@pytest.mark.parametrize("make", [continuous, survey])
def test_copiers_are_flagged_and_rank_below_an_honest_table(make):
    dataset = make(0)
    assert make is continuous or dataset.train.duplicated(keep=False).mean() > 0.6
    mixed = [
        pd.concat(
            [
                dataset.train.sample(frac=0.2, random_state=n),
                table.sample(frac=0.8, random_state=n),
            ],
            ignore_index=True,
        )
        for n, table in enumerate(fresh(make, 200))
    ]
    verdict = decide(
        results_of(
            dataset,
            copy=[dataset.train.copy()] * REPLICATES,
            noisy=[noisy(dataset, seed) for seed in range(REPLICATES)],
            mixed=mixed,
            honest=fresh(make),
        )
    )
    assert verdict.headline == "Use honest"
    assert list(standings(verdict).values()) == [Standing.RECOMMENDED] + [Standing.COPIES] * 3


def test_where_every_row_has_twins_the_verdict_says_that_it_cannot_tell():
    whole = survey(0)
    kept = [*(column.name for column in SCALES[:2]), "ill"]
    schema = SURVEY.model_copy(update={"columns": tuple(map(SURVEY.column, kept))})
    dataset = Dataset(schema, whole.train[kept], whole.test[kept])
    mixed = pd.concat([whole.train[:400], survey(1).train[:1600]], ignore_index=True)[kept]
    verdict = decide(results_of(dataset, mixed=[mixed]))
    assert verdict.ranking[0].findings.checks.copying.mark is Mark.CANNOT_TELL
    assert any("cannot be told from chance" in caution for caution in verdict.cautions)


@pytest.mark.parametrize("dataset", [continuous(1, "strong"), continuous(2, "weak"), survey(3)])
@pytest.mark.parametrize("has_target", [True, False])
def test_independent_is_not_recommended_even_alone(dataset, has_target):
    if not has_target:
        dataset = replace(
            dataset, schema=dataset.schema.model_copy(update={"target": None, "positive": None})
        )
    verdict = decide(results_of(dataset, independent=generated(dataset, "independent")))
    assert verdict.headline == "Do not use independent"
    assert not verdict.best


@pytest.mark.parametrize("seed", range(3))
def test_two_equal_generators_tie(seed):
    dataset = continuous(seed)
    tables = {name: generated(dataset, "matched", n) for n, name in enumerate("ab", 1)}
    assert set(standings(decide(results_of(dataset, **tables))).values()) == {Standing.TIED}


@pytest.mark.parametrize("make", [continuous, pytest.param(survey, marks=pytest.mark.slow)])
def test_fresh_real_rows_raise_an_alarm_at_most_once_in_twenty_seeds(make):
    alarms = 0
    for seed in range(20):
        verdict = decide(results_of(make(seed), fresh=fresh(make, 100 + 10 * seed)[:2]))
        alarms += not verdict.best or bool(verdict.ranking[0].findings.warnings)
    assert alarms <= 1


def related(rows, correlation, rng):
    values = np.sqrt(1 - correlation) * rng.normal(size=(rows, 6))
    return pd.DataFrame(
        values + np.sqrt(correlation) * rng.normal(size=(rows, 1)), columns=[*"abcdef"]
    )


@pytest.mark.parametrize(
    ("real", "made", "is_lost"), [(0, 0, False), (0.06, 0.06, False), (0.2, 0, True)]
)
def test_only_structure_beyond_noise_can_be_lost(real, made, is_lost):
    columns = tuple(Column(name=name, kind=Kind.CONTINUOUS) for name in "abcdef")
    for seed in range(12):
        rng = np.random.default_rng(seed)
        train, *tables = (related(300, r, rng) for r in (real, made, made, made))
        dataset = Dataset(Schema(name="noise", columns=columns), train, train[:0])
        results = results_of(dataset, families=[CORRELATION], made=tables)
        faults = examine(results, results.cells[0]).faults
        assert any("correlation structure" in fault for fault in faults) == is_lost


def test_lost_and_inflated_classes_and_collapsed_columns_are_named():
    dataset, table = survey(0), survey(1).train
    ill = table[table["ill"] == "yes"]
    verdict = decide(
        results_of(
            dataset,
            lost=[table[table["ill"] == "no"]],
            inflated=[
                pd.concat([table, ill, survey(2).train.query("ill == 'yes'")], ignore_index=True)
            ],
            flat=[table.assign(item3=table["item3"].where(table["item3"] == "0", "0"))],
        )
    )
    said = {one.result.label: " ".join(one.remarks) for one in verdict.ranking}
    assert "loses the class ill = yes" in said["lost"]
    assert "inflates ill = yes" in said["inflated"]
    assert "collapses item3" in said["flat"]
    assert standings(verdict)["lost"] is standings(verdict)["flat"] is Standing.NOT_GOOD_ENOUGH


def test_the_most_damaged_relationship_is_named():
    dataset, table = continuous(0, "strong"), continuous(1, "strong").train
    noise = np.random.default_rng(0).normal(size=len(table))
    verdict = decide(
        results_of(dataset, blurred=[table.assign(X10=0.8 * table["X10"] + 0.6 * noise)])
    )
    assert "damages most is X9 with X10" in verdict.reasons[2]


def test_without_test_rows_nothing_is_recommended_and_a_copy_is_still_caught():
    dataset = continuous(0)
    dataset = replace(dataset, test=dataset.test[:0])
    verdict = decide(results_of(dataset, copy=[dataset.train.copy()], fresh=fresh(continuous)))
    assert verdict.headline == "Do not share fresh yet: its privacy was not checked"
    assert standings(verdict) == {"fresh": Standing.UNCHECKED, "copy": Standing.COPIES}


def test_too_few_test_rows_are_said():
    dataset = continuous(0)
    verdict = decide(results_of(replace(dataset, test=dataset.test[:30]), fresh=fresh(continuous)))
    assert any("too few test rows" in caution for caution in verdict.cautions)


def test_a_table_whose_maker_saw_the_test_rows_has_f1_and_privacy_withheld():
    dataset = continuous(0)
    results = results_of(dataset, saw_test=True, theirs=[dataset.test.copy()])
    (record,) = results.records()
    assert record["f1_forest"] is record["copying"] is record["membership_auc"] is None
    assert record["correlation_distance"] > 0
    assert any("would flatter it" in note for note in results.notes())
