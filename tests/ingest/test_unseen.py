"""Test rows from another file."""

import numpy as np
import pandas as pd
import pytest

from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.sources import load_with_unseen_rows
from engine.ingest.unseen_rows import with_unseen_rows
from tests.awkward import base
from tests.ingest.helpers import load, upload
from tests.ingest.people import questionnaire, visits, with_age


def joined(real, unseen):
    return with_unseen_rows(load(real, split=True), upload(unseen), Choices(), print)


@pytest.mark.parametrize("dropped", [[], ["k"]])
def test_both_sides_keep_their_patients(dropped):
    real, unseen = visits(60, 4), visits(25, 3, seed=1)
    whole = joined(real.drop(columns=dropped), unseen.drop(columns=dropped))
    assert np.array_equal(np.bincount(whole.patients), [4] * 60)
    assert whole.train.groupby(whole.patients).dob.nunique().max() == 1
    assert np.array_equal(whole.test_patients, pd.factorize(unseen.k)[0])


def measured(rows, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(50, 9, (rows, 8)).round(2)).add_prefix(
        "m"
    )


COPIES = {
    "whole": lambda: (base(), base()),
    "a part, reordered": lambda: (base(), base().sample(40, random_state=0).iloc[:, ::-1]),
    "rounded": lambda: (base(), base().round().head(200)),
    "a few among fresh ones": lambda: (
        measured(300, 0),
        pd.concat([measured(4, 0), measured(90, 1)]),
    ),
    "with noise": lambda: (measured(300, 0), measured(50, 0) + measured(50, 1) / 100 - 0.5),
    "a questionnaire": lambda: (questionnaire(2000), questionnaire(2000).head(500)),
    "a tiny questionnaire": lambda: (questionnaire(900, items=2), questionnaire(900, items=2)),
}


@pytest.mark.parametrize("case", COPIES)
def test_rows_of_the_real_table_are_refused(case):
    with pytest.raises(Refusal, match="in the real table too"):
        joined(*COPIES[case]())


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize(
    "make", [base, questionnaire, measured, lambda n, seed: visits(n, 3, seed)]
)
def test_fresh_rows_are_accepted_though_some_match_by_chance(make, seed):
    assert len(joined(make(500, 0), make(200, seed)).test) >= 200


def test_other_visits_of_the_same_patients_are_refused():
    table = visits(60, 6).drop(columns="k")
    later = table.head(120).assign(sbp=lambda rows: rows.sbp + 60, ill="no")
    with pytest.raises(Refusal, match="real table"):
        joined(table.tail(240), later)


def test_a_shared_patient_number_is_refused_unless_both_files_count_from_one(tmp_path):
    def attempt(first):
        real, unseen = (with_age(visits(60, 1, seed)).drop(columns="k") for seed in (0, 1))
        real.assign(mrn=first + real.index).to_csv(tmp_path / "real.csv", index=False)
        file = upload(unseen.assign(mrn=first + unseen.index))
        return load_with_unseen_rows(str(tmp_path / "real.csv"), file, Choices(), 0, print)

    assert len(attempt(1).test) == 60
    with pytest.raises(Refusal, match="the same mrn"):
        attempt(4_820_317)


@pytest.mark.parametrize(("patients", "times"), [(3, 1), (19, 5)])
def test_too_few_patients_are_refused(patients, times):
    with pytest.raises(Refusal, match="at least 20 patients"):
        joined(visits(60, 4), visits(patients, times, seed=1))


def test_fresh_patients_who_look_like_known_ones_by_chance_are_accepted():
    real, unseen = (
        with_age(visits(600, 4, seed)).drop(columns="k").round({"height": 0}) for seed in (0, 1)
    )
    assert joined(real, unseen).test_patients is not None
