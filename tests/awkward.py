"""Small files of the kinds that break synthetic-data tools.

`AWKWARD[name](folder)` writes one and gives its path and target. Those in `REFUSED` cannot be run.
"""

import numpy as np
import pandas as pd

AWKWARD = {}
REFUSED = {}
ODD_NAMES = ["disease_state", "baseline1", "BP, sitting (mmHg)", "a is b", "größe", "2020", "2020"]


def base(rows=300, seed=0):
    """An age, a pressure that rises with it, and an outcome `ill` that follows both."""
    rng = np.random.default_rng(seed)
    age = rng.normal(55, 12, rows).round().astype(int)
    pressure = (90 + 0.7 * age + rng.normal(0, 8, rows)).round(1)
    ill = pressure + rng.normal(0, 8, rows) > 134
    return pd.DataFrame({"age": age, "pressure": pressure, "ill": np.where(ill, "yes", "no")})


def made_up_names(count, rng):
    """Two words each, like names but nobody's."""
    syllables = rng.choice(["ka", "lo", "mi", "ru", "ze", "fo", "ti", "wa", "xu", "pe"], (count, 8))
    return [f"{''.join(row[:4])} {''.join(row[4:])}".title() for row in syllables]


def _table(group, rows=300):
    def register(change):
        def write(folder):
            path = folder / f"{change.__name__}.csv"
            change(base(rows), np.random.default_rng(1)).to_csv(path, index=False)
            return path, "ill"

        group[change.__name__] = write
        return change

    return register


@_table(AWKWARD)
def integer_target(table, rng):
    return table.assign(ill=(table.ill == "yes").astype(int))


@_table(AWKWARD)
def boolean_target(table, rng):
    return table.assign(ill=table.ill == "yes")


@_table(AWKWARD)
def scale(table, rng):
    return table.assign(pain=rng.choice(4, len(table), p=[0.6, 0.2, 0.1, 0.1]))


@_table(AWKWARD)
def laboratory(table, rng):
    rows = len(table)
    crp = np.where(rng.random(rows) < 0.6, 0, rng.lognormal(2, 1, rows)).round(1)
    return table.assign(virus=(10 ** rng.uniform(0, 5, rows)).round(1), crp=crp)


@_table(AWKWARD)
def decimals(table, rng):
    return table.assign(ratio=rng.random(len(table)).round(15))


@_table(AWKWARD, rows=600)
def dependent_gaps(table, rng):
    rows = len(table)
    lactate = pd.Series(rng.normal(2, 0.5, rows).round(2))
    ward = pd.Series(rng.choice(["heart", "lung", "skin"], rows))
    return table.assign(
        lactate=lactate.mask(rng.random(rows) < np.where(table.ill == "yes", 0.1, 0.6)),
        ward=ward.mask(rng.random(rows) < np.where(table.age < 50, 0.6, 0.05)),
    )


@_table(AWKWARD)
def constant_and_empty(table, rng):
    return table.assign(site="north", spare=None)


@_table(AWKWARD)
def odd_names(table, rng):
    more = pd.DataFrame(rng.normal(50, 9, (len(table), 7)).round(1), columns=ODD_NAMES)
    return pd.concat([more, table], axis=1)


@_table(AWKWARD)
def identifiers(table, rng):
    names = made_up_names(len(table), rng)
    return table.assign(
        record=rng.choice(9_000_000, len(table), replace=False) + 71_000_000,
        who=names,
        contact=[f"{name.replace(' ', '.').lower()}@example.org" for name in names],
        story=[f"Seen at home with {name}, who feels better today." for name in names],
    )


@_table(AWKWARD)
def unique_measurement(table, rng):
    counts = np.unique(rng.normal(250_000, 50_000, 2 * len(table)).round().astype(int))
    return table.assign(x=rng.permutation(counts)[: len(table)], y=rng.normal(size=len(table)))


@_table(AWKWARD, rows=4000)
def many_levels(table, rng):
    levels = np.r_[np.arange(2000), rng.zipf(1.5, len(table) - 2000) % 2000]
    return table.assign(code=[f"K{level:04}" for level in rng.permutation(levels)])


@_table(AWKWARD)
def lonely_levels(table, rng):
    """Whatever the split, some of the single levels are in the test rows alone."""
    ward = rng.choice(["heart", "lung"], len(table)).astype(object)
    ward[:30] = [f"annex {number}" for number in range(30)]
    return table.assign(ward=ward)


@_table(AWKWARD)
def dates(table, rng):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, len(table)), "D")
    times = days + pd.to_timedelta(rng.integers(0, 86_400, len(table)), "s")
    admitted = list(days.strftime("%Y-%m-%d"))
    admitted[7] = "1066-10-14"
    return table.assign(admitted=admitted, sampled=times)


@_table(AWKWARD)
def none_and_na(table, rng):
    return table.assign(
        complication=rng.choice(["None", "bleeding", "infection"], len(table)),
        region=rng.choice(["NA", "EU", "AS"], len(table)),
    )


@_table(AWKWARD, rows=40)
def few_rows(table, rng):
    return table


@_table(REFUSED)
def only_identifiers(table, rng):
    return identifiers(table, rng).drop(columns=["age", "pressure"])


@_table(REFUSED)
def one_class(table, rng):
    return table.assign(ill="no")


@_table(REFUSED, rows=5)
def five_rows(table, rng):
    return table
