"""Tables of visits as users have them, and what becomes of them."""

import numpy as np
import pandas as pd

from benchmarks.exporting import as_file, default_export
from engine.ingest.choices import Choices
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset


def read(frame, *, split=False, **choices):
    upload = Upload("visits.csv", frame.to_csv(index=False).encode())
    return load_dataset(upload, Choices(**choices), 0, split=split)


def exported(frame, generator="matched", rows=None, **choices):
    dataset = read(frame, **choices)
    return as_file(default_export(dataset, generator, 1, rows)[0], dataset.schema)


def weekly(patients, weeks, seed=0):
    """Regular visits, with drop-out."""
    rng = np.random.default_rng(seed)
    who, week = np.repeat(np.arange(patients), weeks), np.tile(np.arange(weeks), patients)
    level, pace, habit = rng.normal(size=(3, patients))[:, who]
    arm, noise = rng.integers(2, size=patients)[who], rng.normal(size=(3, len(who)))
    slope = (0.4 * pace + 0.4 * arm - 0.6) * 12 / weeks
    table = pd.DataFrame(
        {
            "patient_id": who + 1001,
            "arm": np.array(["placebo", "drug"])[arm],
            "week": week,
            "score": (50 + 8 * level + slope * week + 3 * noise[0]).round(1),
            "pain": np.digitize(level + noise[1], [-1, 0, 1]),
            "tablet": np.array(list("abc"))[np.digitize(habit + noise[2] / 2, [-0.5, 0.5])],
        }
    )
    return table[week < rng.geometric(0.4 / weeks, patients)[who]].reset_index(drop=True)


def dated(patients=150, seed=0):
    """Irregular visits by date, from enrolment until death or the last contact."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 9, patients)
    who = np.repeat(np.arange(patients), counts)
    number = np.concatenate([np.arange(count) for count in counts])
    waits = pd.Series(np.where(number, rng.integers(60, 240, len(who)), 0))
    days = waits.groupby(who).cumsum()
    enrolled = pd.Timestamp("2015-01-01") + pd.to_timedelta(
        rng.integers(1500, size=patients)[who], "D"
    )
    dies = (rng.random(patients) < 0.4)[who]
    last = days.groupby(who).transform("max") + rng.integers(1, 200, patients)[who]
    weight = 80 + 10 * rng.normal(size=patients)[who] - days / 200 + rng.normal(size=len(who))
    return pd.DataFrame(
        {
            "enrolled": enrolled,
            "patient_id": [f"P{one:03}" for one in who],
            "visit": number + 1,
            "seen_on": enrolled + pd.to_timedelta(days, "D"),
            "age": (rng.uniform(40, 80, patients)[who] + days / 365.25).round(1),
            "weight": weight.round(1).mask(rng.random(len(who)) < 0.1),
            "death_date": (enrolled + pd.to_timedelta(last, "D")).where(dies),
            "died_next": np.where(dies & (number == counts[who] - 1), "yes", "no"),
        }
    )


def eyes(patients=150, seed=0):
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), 2)
    pressure = 16 + 3 * rng.normal(size=patients)[who] + rng.normal(size=len(who))
    return pd.DataFrame(
        {
            "patient_id": who + 1,
            "sex": rng.choice(["f", "m"], patients)[who],
            "eye": np.tile(["left", "right"], patients),
            "pressure": pressure.round(1),
            "acuity": (1 - pressure / 50 + rng.normal(0, 0.1, len(who))).round(2),
        }
    )


def redcap(patients=120, seed=0):
    """A row of baseline values, then a row for each filling of a repeating instrument."""
    rng, rows = np.random.default_rng(seed), []
    for record in range(1, patients + 1):
        sex, height, usual = rng.choice(["f", "m"]), rng.integers(150, 195), rng.normal(130, 12)
        rows.append({"record_id": record, "sex": sex, "height": height})
        for instance in range(1, rng.integers(1, 5) + 1):
            repeat = {"redcap_repeat_instrument": "vitals", "redcap_repeat_instance": instance}
            rows.append({"record_id": record, **repeat, "sbp": round(usual + rng.normal(0, 5))})
    return pd.DataFrame(rows)
