"""Made-up patients, with one row each or with several."""

import numpy as np
import pandas as pd


def visits(patients, times, seed=0):
    """Shuffled rows. `k` numbers the patient, and only `sbp` and `ill` change between visits."""
    rng = np.random.default_rng(seed)
    sex = rng.choice(["M", "F"], patients)
    born = pd.Timestamp("1930-01-01") + pd.to_timedelta(rng.integers(0, 25_000, patients), "D")
    people = pd.DataFrame(
        {
            "k": 1000 + rng.choice(max(90_000, 9 * patients), patients, replace=False),
            "dob": born.strftime("%Y-%m-%d"),
            "sex": sex,
            "height": (rng.normal(165, 7, patients) + 12 * (sex == "M")).round(1),
            "disease": rng.choice(["gout", "asthma", "angina"], patients),
            "sbp": rng.normal(130, 12, patients),
        }
    )
    table = people.loc[people.index.repeat(times)].sample(frac=1, random_state=seed)
    return table.reset_index(drop=True).assign(
        sbp=lambda rows: (rows.sbp + rng.normal(0, 8, len(rows))).round(),
        ill=rng.choice(["yes", "no"], len(table)),
    )


def questionnaire(rows, seed=0, items=5):
    """So short that many rows are equal."""
    rng = np.random.default_rng(seed)
    mood = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, items))
    return pd.DataFrame(np.digitize(mood, [0.5, 1.5, 2.2])).add_prefix("q")


def with_age(table):
    return table.assign(age=2024 - table.dob.str[:4].astype(int)).drop(columns="dob")


def unnamed(table):
    return table.set_axis([f"v{index}" for index in range(table.shape[1])], axis=1)
