import json
import pickle
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from automl_core import AutoMLClassifier, ModelSpec, SamplerSpec
from automl_core.components.registry import Registry
from automl_core.trials.workers import pool
from tests import tables
from tests.commands import TOYS, automl, pipeline, summary, toy_options, toy_search, trials

pytestmark = pytest.mark.workers

BUILT_IN = {
    kind: [e.spec.name for e in Registry.discover().entries.values()
           if e.spec.kind == kind and e.source == "imbalanced-automl"]
    for kind in ("sampler", "model")
}  # fmt: skip


def untimed(run):
    return [{key: value for key, value in row.items() if key != "seconds"} for row in trials(run)]


@pytest.mark.parametrize(
    "shape", [{}, {"classes": list("abc"), "shares": (0.6, 0.25, 0.15)}], ids=["two", "three"]
)
def test_every_sampler_works_with_every_model(tmp_path, shape):
    data = tables.saved(tables.mixed(160, **shape), tmp_path / "data.csv")
    names = {f"{kind}s": ",".join(names) for kind, names in BUILT_IN.items()}
    options = ("--grid", "--folds", 2, "--space", TOYS.with_name("quick.toml"))
    rows = trials(toy_search(data, tmp_path / "run", *options, trials=None, **names))
    assert len(rows) == 13 * 18
    assert [row for row in rows if row["status"] != "complete" or row["auc"] is None] == []


def test_no_validation_row_reaches_an_imputer_a_sampler_or_a_model(tmp_path):
    table = tables.mixed()
    table["noise"] = np.random.default_rng(0).permutation(len(table)) + 0.5  # Tells rows apart.
    table["age"] = table["age"].where(table["age"].isna(), table["noise"] ** 2)
    log = tmp_path / "log"

    def note(event, X):
        with log.open("ab") as file:
            pickle.dump((event, X), file)

    class SpySampler:
        def fit_resample(self, X, y):
            note("sampled", X)
            return X, y

    class SpyPredictor:
        def __init__(self, train):
            self.train = train

        def predict_proba(self, X):
            note("predicted", (self.train.native, self.train.dense, X.native, X.dense))
            return np.full((len(X), 2), 0.5)

    class SpyModel:
        def fit_folds(self, folds, context):
            return [SpyPredictor(fold.train.X) for fold in folds]

    plugins = [SamplerSpec(name="spy", target=SpySampler), ModelSpec(name="spy", target=SpyModel)]
    search = AutoMLClassifier(plugins=plugins, models=["spy"], samplers=["spy"], n_trials=1)
    search.fit(table.drop(columns="label"), table["label"])

    with log.open("rb") as file:
        events = [pickle.load(file) for _ in range(10)]
    sampled = [X for event, X in events if event == "sampled"]
    folds = [X for event, X in events if event == "predicted"]
    age, identity = 1, 2
    assert sorted(np.concatenate([fold[2][:, identity] for fold in folds])) == sorted(
        table["noise"]
    )
    for seen, (train, train_dense, scored, scored_dense) in zip(sampled, folds, strict=True):
        assert not set(train[:, identity]) & set(scored[:, identity])
        assert np.array_equal(seen, train_dense)
        assert train_dense[:, :3].mean(axis=0) == pytest.approx(0, abs=0.01)  # Rounded.
        known = train_dense[~np.isnan(train[:, age]), age]
        (filled,) = set(scored_dense[np.isnan(scored[:, age]), age])
        assert set(train_dense[np.isnan(train[:, age]), age]) == {filled}
        assert np.mean(known < filled) == pytest.approx(0.5, abs=0.02)  # The median, rounded.


def test_the_search_homes_in_on_a_planted_sampler_and_parameter(data, tmp_path):
    run = toy_search(data, tmp_path / "run", "--space", TOYS.with_name("quick.toml"),
                     samplers="poor,worse,planted", trials=70)  # fmt: skip

    def near(rows):
        return [
            r["sampler"] == "planted" and abs(r["params"]["sampler.dial"] - 0.85) < 0.15
            for r in rows
        ]

    rows = trials(run)
    assert not any(near(rows[:3]))
    assert np.mean(near(rows[-25:])) > 0.3  # Random search would give a tenth.
    assert near([max(rows, key=lambda row: row["auc"])]) == [True]


def test_the_search_spends_most_trials_on_the_best_model(data, tmp_path):
    rows = trials(toy_search(data, tmp_path / "run", models="prior,parrot,centroid", trials=40))
    assert np.mean([row["model"] == "centroid" for row in rows[3:]]) > 0.45


def test_the_class_and_the_command_give_the_same_result_every_time(data, tmp_path):
    space = {"models": "lightgbm,centroid", "samplers": "none,random_under"}
    run = toy_search(data, tmp_path / "command", "--seed", 3, "--jobs", 2, trials=14, **space)
    X = tables.mixed()
    y, before = X.pop("label"), X.copy()
    search = AutoMLClassifier(
        n_trials=14,
        features=[],
        random_state=3,
        n_jobs=2,
        plugins=[TOYS],
        out=tmp_path / "class",
        **{key: names.split(",") for key, names in space.items()},
    ).fit(X, y)
    assert untimed(tmp_path / "class") == untimed(run)
    assert np.array_equal(search.predict_proba(X), pipeline(run).predict_proba(X))
    assert search.study_.best_value == max(row["gmean"] for row in trials(run))
    assert len(search.leaderboard_) == 15
    assert X.equals(before)


def test_models_that_hang_die_or_raise_fail_alone_and_leave_no_process(data, tmp_path):
    before = set(psutil.Process().children(recursive=True))
    options = ("--time", 8, "--jobs", 2, "--grid")
    run = toy_search(
        data, tmp_path / "run", *options, models="centroid,hangs,dies,raises", trials=0
    )
    found = {row["model"]: (row["status"], row["reason"], row["gmean"]) for row in trials(run)}
    assert found.pop("centroid")[0] == "complete"
    assert {(status, gmean) for status, _, gmean in found.values()} == {("failed", None)}
    assert "ran out of time" in found["hangs"][1]
    assert "status 7" in found["dies"][1]
    assert found["raises"][1] == "RuntimeError: no convergence"
    assert set(psutil.Process().children(recursive=True)) <= before


def test_a_model_that_exhausts_memory_is_stopped(monkeypatch):
    class Hungry:
        def fit_folds(self, folds, context):
            hoard = [np.ones(5_000_000) for _ in range(20)]
            time.sleep(30)
            return hoard

    monkeypatch.setattr(pool, "usable_memory", lambda: 400e6)
    X = tables.mixed()
    plugins = [TOYS, ModelSpec(name="hungry", target=Hungry)]
    options = {"models": ["hungry", "centroid"], "samplers": ["none"], "n_trials": 2, "n_jobs": 1}
    search = AutoMLClassifier(plugins=plugins, **options).fit(X.drop(columns="label"), X["label"])
    assert "memory" in search.leaderboard_.set_index("model").loc["hungry", "reason"]


def test_when_every_trial_fails_the_commonest_cause_is_shown(data, tmp_path):
    options = (*toy_options("raises"), "--trials", 2, "--out", tmp_path / "run")
    last = automl("search", data, *options, status=1).stderr.splitlines()[-1]
    assert "Every trial failed" in last
    assert "no convergence" in last


def test_a_model_too_slow_for_the_budget_is_skipped_with_its_reason(data, tmp_path):
    (tmp_path / "space.toml").write_text("[[models.parrot.starts]]\ncost = 1e6\npriority = 9\n")
    options = ("--time", 30, "--space", tmp_path / "space.toml", "--jobs", 1)
    run = toy_search(data, tmp_path / "run", *options, models="prior,parrot", trials=2)
    (skipped,) = [row for row in trials(run) if row["status"] == "skipped"]
    assert "needs about" in skipped["reason"]
    assert summary(run)["not_reached"] == ["parrot"]


def test_a_budget_that_ends_before_any_trial_still_gives_a_pipeline(data, tmp_path):
    run = toy_search(data, tmp_path / "run", "--time", 0.01, models="centroid,prior", trials=0)
    assert [(row["model"], row["status"]) for row in trials(run)] == [("centroid", "complete")]
    assert summary(run)["estimate"]["auc"]["value"] > 0.6


@pytest.mark.parametrize(("classes", "first"), [(5, "lightgbm"), (40, "logistic")])
def test_with_many_classes_a_booster_waits_for_the_quicker_models(classes, first):
    y = np.arange(400) % classes
    X = np.random.default_rng(0).normal(size=(400, 3)) + y[:, None]
    options = {"models": ["lightgbm", "logistic"], "n_trials": 1, "folds": 2, "debug": True}
    assert AutoMLClassifier(**options).fit(X, y).summary_["blend"][0]["model"] == first


def test_a_slow_trial_on_a_wide_table_keeps_the_columns_that_matter(tmp_path):
    X = tables.noise(300, 60, columns=1_000)
    y = X.pop("label")
    X["x700"] += 3 * y
    X["x900"] *= 1 + 9 * y  # Its mean says nothing.
    space = {"models": {"centroid": {"starts": [{"cost": 10}]}}}
    options = {"plugins": [TOYS], "models": ["centroid"], "samplers": ["none"], "space": space}
    search = AutoMLClassifier(time_budget=60, n_trials=1, **options).fit(X, y)
    assert search.summary_["blend"][0]["params"]["selection.keep"] == 0.2
    proba = search.predict_proba(X)

    def used(column):
        return (search.predict_proba(X.assign(**{column: 0.0})) != proba).any()

    assert used("x700")
    assert used("x900")
    assert not all(used(f"x{index}") for index in range(20))


def test_a_leading_trial_that_was_needlessly_thinned_runs_again_on_more_rows(tmp_path):
    data = tables.saved(tables.mixed(20_000), tmp_path / "data.csv")
    (tmp_path / "space.toml").write_text("[[models.centroid.starts]]\ncost = 1000\n")
    options = ("--time", 60, "--jobs", 1, "--space", tmp_path / "space.toml")
    first, second = trials(toy_search(data, tmp_path / "run", *options, trials=2))
    assert "subsampled" in first["reason"]
    assert (second["params"], second["reason"]) == (first["params"], "")


def test_a_model_that_memorises_rows_is_saved_only_when_named(data, tmp_path):
    (tmp_path / "space.toml").write_text('[use]\nmodels = ["memory", "prior"]\n')
    options = ("--target", "label", "--plugin", TOYS, "--samplers", "none", "--trials", 2)
    automl("search", data, *options, "--space", tmp_path / "space.toml", "--out", tmp_path / "a")
    automl("search", data, *options, "--models", "memory,prior", "--out", tmp_path / "b")
    assert max(trials(tmp_path / "a"), key=lambda row: row["auc"])["model"] == "memory"
    assert [member["model"] for member in summary(tmp_path / "a")["blend"]] == ["prior"]
    assert "memory" in [member["model"] for member in summary(tmp_path / "b")["blend"]]


def test_no_blend_saves_the_top_of_the_leaderboard(data, tmp_path):
    run = toy_search(data, tmp_path / "run", "--no-blend", models="centroid,parrot", trials=6)
    top = json.loads(automl("leaderboard", run, "--format", "json").stdout)[0]
    assert [(m["trial"], m["weight"]) for m in summary(run)["blend"]] == [(top["trial"], 1)]


def test_a_large_table_is_thinned_but_its_scores_and_probabilities_are_true(tmp_path):
    table, new = (tables.mixed(260_000, shares=(0.997, 0.003), seed=seed) for seed in (0, 1))
    table.to_parquet(tmp_path / "large.parquet")
    new.to_parquet(tmp_path / "new.parquet")
    run = toy_search(tmp_path / "large.parquet", tmp_path / "run", "--time", 60)
    assert "subsampled" in trials(run)[0]["reason"]
    assert pipeline(run).predict_proba(new)[:, 0].mean() == pytest.approx(0.003, rel=0.1)
    truth = json.loads(automl("evaluate", run, tmp_path / "new.parquet", "--format", "json").stdout)
    for name, estimate in summary(run)["estimate"].items():
        assert estimate["value"] == pytest.approx(truth["estimate"][name]["value"], abs=0.03)


def test_workers_are_started_and_ready_before_any_slow_library_is_imported():
    code = "import sys, automl_core.search.plan, automl_core.trials.trial; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "optuna", "scipy", "sklearn", "torch"} & set(loaded)
