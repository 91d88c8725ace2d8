import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.simulation import Simulation, Structure, is_valid, nearest_valid, simulate
from engine.errors import Refusal
from engine.ingest.choices import Choices, ColumnChoice
from engine.study.demo import check_caps
from engine.study.plan import plan_study
from engine.study.spec import Source, Study, parse_study, read_study
from engine.study.sweep import TEST_PATIENTS, Sweep, Vary, suggested
from engine.teaching.mechanism import experiment
from tests.tables import clinic

SEEDED = settings(derandomize=True, max_examples=25, deadline=None, database=None)


@pytest.mark.parametrize(
    ("structure", "neighbours"),
    [("strong", np.exp(-0.1)), ("weak", np.exp(-0.3)), ("alternating", -np.exp(-0.25))],
)
def test_a_simulation_has_the_papers_correlations_and_target(structure, neighbours):
    dataset = simulate(Simulation(structure=structure, rows=20_000), 0)
    table = dataset.train.astype(float)
    assert table.corr().iloc[0, :10].to_numpy() == pytest.approx(
        neighbours ** np.arange(10), abs=0.02
    )
    score = 2 + table.iloc[:, :4] @ [0.5, 1.5, 0.75, -0.25]
    above, below = score > 1.1 * score.median(), score < 0.9 * score.median()
    assert table.y[above].all()
    assert not table.y[below].any()
    assert table.y[~above & ~below].mean() == pytest.approx(0.5, abs=0.05)
    assert dataset.schema.true_predictors == ("X1", "X2", "X3", "X4")
    assert not dataset.train.equals(dataset.test)


@SEEDED
@given(st.integers(0, 9), st.integers(1, 9), st.floats(-1, 1), st.sampled_from(Structure))
def test_any_edited_matrix_has_a_nearest_one_that_can_be_simulated(row, step, value, structure):
    start = Simulation(structure=structure).correlations()
    edited, column = start.copy(), (row + step) % 10
    edited[row, column] = edited[column, row] = value
    nearest = nearest_valid(edited)
    assert is_valid(nearest)
    assert np.linalg.norm(nearest - edited) <= np.linalg.norm(start - edited) + 1e-4
    simulation = Simulation(structure=structure, rows=50, matrix=nearest.tolist())
    assert len(simulate(simulation, 0).train) == 50


def test_a_saved_study_reads_back_as_the_same_work(tmp_path):
    choices = Choices(target="größe", columns={'a "b"': ColumnChoice(missing=("99",))})
    study = Study(
        name="Mine",
        datasets=[
            Source(data=Simulation(structure="weak", band=0.3)),
            Source(data="x.csv", columns=choices),
        ],
        generators=["tabula", "ctgan"],
        epochs=[30, 10],
        settings={"tabula": {"size": "distilgpt2"}},
        sweep=Sweep(vary="noise", values=[0, 0.5]),
        seed=7,
    )
    (tmp_path / "study.toml").write_text(study.to_toml(), encoding="utf-8")
    back = read_study(tmp_path / "study.toml")
    assert back.cells() == study.cells()
    assert back.model_dump(exclude={"settings"}) == study.model_dump(exclude={"settings"})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"generators": ["gan"]}, "no generator 'gan'"),
        ({"classifiers": ["svm"]}, "no classifier 'svm'"),
        ({"replicates": 0}, "replicates"),
        ({"epoch": [3]}, "epoch"),
        ({"settings": {"cart": {"leaf": "few"}}}, "cart.leaf must be a whole number"),
    ],
)
def test_a_wrong_study_is_refused_by_name(fields, message):
    with pytest.raises(Refusal, match=message):
        parse_study({"datasets": ["strong:500"], **fields})


def test_a_rungs_tables_have_the_same_keys_whatever_other_rungs_are_asked_for():
    def keys(*epochs):
        study = Study(datasets=["x.csv"], generators=["ctgan"], epochs=epochs)
        return {work.key for work in plan_study(study, clinic()).work}

    assert keys(300) | keys(1000) == keys(300, 1000) != keys(300)


@pytest.mark.parametrize("vary", Vary)
@pytest.mark.parametrize("is_simulated", [True, False])
def test_each_sweep_changes_its_one_thing(vary, is_simulated):
    simulation = Simulation(structure="strong", rows=2000) if is_simulated else None
    base = simulate(simulation, 0) if simulation else clinic(2000)
    if vary is Vary.STRENGTH and not simulation:
        with pytest.raises(Refusal, match="simulated data only"):
            suggested(vary, base, simulation)
        return
    values = suggested(vary, base, simulation)
    series = list(Sweep(vary=vary, values=values).datasets(0, base, simulation, 0).values())
    target = base.schema.target
    measures = {
        Vary.ROWS: lambda table: len(table),
        Vary.FEATURES: lambda table: table.shape[1] - 1,
        Vary.STRENGTH: lambda table: table["X1"].corr(table["X2"]),
        Vary.NOISE: lambda table: 1 - table[target].cat.codes.corr(base.train[target].cat.codes),
    }
    if vary is Vary.EPOCHS:
        assert series == [base]
    else:
        assert [measures[vary](one.train) for one in series] == pytest.approx(values, abs=0.05)


@pytest.mark.parametrize("vary", [Vary.ROWS, Vary.NOISE, Vary.FEATURES])
def test_a_sweep_shares_its_unchanged_point_with_the_run_that_it_started_from(vary):
    simulation = Simulation(structure="weak", rows=TEST_PATIENTS)
    for base, made in ((simulate(simulation, 0), simulation), (clinic(200), None)):
        sweep = Sweep(vary=vary, values=suggested(vary, base, made))
        series = sweep.datasets(0, base, made, 0)
        assert len({one.schema.name for one in series.values()}) == len(sweep.values)
        assert [one.key for one in series.values()].count(base.key) == 1
        assert [one.key for point, one in series.items() if point.is_source] == [base.key]


@pytest.mark.parametrize("vary", [Vary.STRENGTH, Vary.FEATURES])
def test_a_sweep_never_drops_edited_correlations(vary):
    edited = Simulation(structure="weak", features=2, matrix=((1, -0.5), (-0.5, 1)))
    with pytest.raises(Refusal, match="edited correlations"):
        suggested(vary, simulate(edited, 0), edited)


def test_shrinking_keeps_the_ratios_and_turning_changes_them():
    def scores(shrink, turn):
        return experiment(Structure.ALTERNATING, shrink, turn).records()[0]

    assert scores(0, 0)["correlation_distance"] == 0
    assert scores(0, 0)["f1_forest"] == scores(0, 0)["real_f1_forest"]
    assert scores(0.4, 0)["target_agreement"] > 0.98
    assert scores(0.4, 0)["target_slope"] == pytest.approx(0.6, abs=0.05)
    assert scores(0, 0.6)["target_agreement"] < 0.8


@pytest.mark.parametrize(
    "fields",
    [
        {"datasets": ["strong:20000"]},
        {"generators": ["ctgan"], "epochs": [10_000]},
        {"generators": ["great"]},
        {"generators": ["tabula"], "settings": {"tabula": {"size": "distilgpt2"}}},
        {"replicates": 11},
    ],
)
def test_the_demo_caps_what_a_visitor_may_ask_for(fields):
    def plans(fields):
        study = parse_study({"datasets": ["strong:500"], **fields})
        return [plan_study(study, study.datasets[0].load(0))]

    check_caps(plans({}))
    with pytest.raises(Refusal, match="demo"):
        check_caps(plans(fields))
