"""What an export's owner and its recipient are told."""

import numpy as np
import pandas as pd
import pyreadstat

from engine.data.trial import simulate_trial
from engine.export.labels import verbatim_labels
from engine.export.note import recipient_note
from tests.ingest.helpers import load


def test_the_note_names_the_outcome_that_its_advice_speaks_of():
    note = recipient_note(simulate_trial(100, 0), 100, "matched", ["Advice."], "Passes", [])
    assert "The outcome is died, with days as the follow-up time. Advice." in note


def test_a_letter_for_a_gap_is_no_label_to_look_through(tmp_path):
    rows = np.arange(60)
    weight = np.where(rows % 5, (60 + rows % 23).astype(object), "z")
    table = pd.DataFrame({"weight": weight, "height": 150.0 + rows % 37})
    pyreadstat.write_dta(table, path := tmp_path / "t.dta", missing_user_values={"weight": ["z"]})
    schema = load(path.read_bytes()).schema
    assert schema.column("weight").spelling.gaps == (("z", 10),)
    assert verbatim_labels(schema)["weight"] == ()
