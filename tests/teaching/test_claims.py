"""What the Claims page says around its table."""

import re
from dataclasses import replace

import pytest

from engine.teaching.paper.claims import Ruling, check_claims, stand_ins, tally
from engine.teaching.paper.shipped import shipped


@pytest.mark.parametrize(
    ("ran", "named"),
    [(["copula"], []), (["copula", "cart"], ["weak:500"]), (["cart", "synthpop"], [])],
)
def test_a_stand_in_is_named_only_where_it_ran_in_synthpops_place(ran, named):
    results = shipped()["weak:500"]
    partly = replace(results, others=[one for one in results.cells if one.label in ran])
    assert stand_ins({"weak:500": partly}) == named


def test_the_headline_counts_every_claim():
    claims = check_claims({"weak:500": shipped()["weak:500"]})
    tested = [claim for claim in claims if claim.ruling is not Ruling.NOT_TESTED]
    for some in (claims, tested, check_claims({})):
        total, *counts = map(int, re.findall(r"\d+", tally(some)))
        assert total == sum(counts) == len(some)
        assert ("untested" in tally(some)) == (some != tested)


def test_the_shipped_results_test_every_claim():
    assert Ruling.NOT_TESTED not in {claim.ruling for claim in check_claims(shipped())}


@pytest.mark.parametrize(("table", "copies"), [("alternating:500", True), ("weak:500", False)])
def test_a_language_model_that_keeps_correlations_by_copying_is_said_to(table, copies):
    claims = check_claims({table: shipped()[table]})
    (claim,) = (claim for claim in claims if "Language" in claim.statement)
    assert ("copies training rows" in claim.numbers) == copies
