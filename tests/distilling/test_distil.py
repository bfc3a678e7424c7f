import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from automl_core import AutoMLClassifier, InputError, audit_rows
from tests import commands, events, tables
from tests.distilling.students import AT_ONCE, QUICK, orders, run_graph


def auc(model, table):
    proba = model.predict_proba(table)
    return roc_auc_score(table["grade"], proba, multi_class="ovr")


def test_a_student_is_one_model_that_scores_as_it_promised(teacher, student):
    fresh, summary = orders(3000, seed=1), student.summary_
    assert sorted(student.leaderboard_["model"]) == ["lightgbm", "mlp"]
    assert [len(member.models) for member in student.pipeline_.state.members] == [1]
    assert summary["teacher"]["estimate"] == teacher.summary_["estimate"]
    assert auc(student, fresh) > auc(teacher, fresh) - 0.02
    assert auc(student, fresh) == pytest.approx(summary["estimate"]["auc"]["value"], abs=0.04)


def test_a_student_serves_the_other_commands(student, tmp_path):
    fresh = orders(200, seed=2)
    assert student.evaluate(fresh, fresh["grade"])["estimate"]["auc"]["value"] > 0.8
    assert student.explain(fresh[:20]).abs().mean().idxmax() in ("price", "budget")
    assert len(audit_rows(student.run_, top=3)) == 3
    assert "distilled" in commands.refusal("resume", student.run_)
    assert "distilled already" in commands.refusal("distil", student.run_, "--out", tmp_path)


def test_a_network_student_predicts_without_torch_or_scikit_learn(student, tmp_path):
    network = student.retune(trial=student.leaderboard_.set_index("model")["trial"]["mlp"])
    rows = orders(300, seed=3)
    alone = [network.predict_proba(rows[n : n + 1]) for n in (0, 150, 299)]
    np.testing.assert_allclose(
        np.vstack(alone), network.predict_proba(rows)[[0, 150, 299]], atol=1e-6
    )

    rows.to_parquet(tmp_path / "new.parquet")
    command = [sys.executable, "-X", "importtime", commands.AUTOML, "predict", network.run_]
    done = subprocess.run([*command, tmp_path / "new.parquet"], capture_output=True, text=True)
    assert len(done.stdout.splitlines()) == 301
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "numpy" in imported
    assert not imported & {"torch", "sklearn", "lightgbm"}


def test_on_noise_a_student_promises_nothing():
    """Its teacher has learnt the training rows by heart, so any leak would show."""
    table = tables.noise(600, positives=150, columns=12)
    search = AutoMLClassifier(models=["extra_trees"], **QUICK).fit(table, table.pop("label"))
    student = search.distil(model="lightgbm", max_columns=6, time_budget=AT_ONCE)
    assert student.summary_["estimate"]["auc"]["value"] < 0.58
    assert len(student.feature_names_in_) == 6
    for array in (table.to_numpy(), table[student.feature_names_in_].to_numpy()):
        np.testing.assert_allclose(student.predict_proba(array), student.predict_proba(table))


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    table = tables.noise(rows, 0, seed=seed).assign(
        age=rng.normal(60, 12, rows).round() + 0.1,
        smoker=rng.choice(["never", "former", "current"], rows, p=[0.5, 0.3, 0.2]),
    )
    logit = -7 + 0.08 * table["age"] + 1.2 * (table["smoker"] == "current")
    return table.assign(label=np.where(rng.random(rows) < 1 / (1 + np.exp(-logit)), "ill", "well"))


def test_the_printed_equation_is_the_pipeline_and_needs_only_its_columns(tmp_path):
    data, run, small = (
        tables.saved(patients(5000, 0), tmp_path / "t.csv"),
        tmp_path / "run",
        tmp_path / "small",
    )
    options = ("--models", "logistic", "--samplers", "none", "--grid", "--folds", 2, "--jobs", 1)
    commands.automl("search", data, "--target", "label", "--out", run, *options, "--debug")
    choices = ("--model", "logistic", "--max-columns", 2, "--time", AT_ONCE)
    printed = commands.automl("distil", run, "--out", small, *choices).stdout
    assert re.search(r"student \(logistic\) +teacher", printed)
    assert commands.summary(small)["columns_used"] == ["age", "smoker"]

    text = (small / "equation.txt").read_text()
    intercept = float(re.match(r"ln\(P\(ill\) / P\(well\)\) = (\S+)", text)[1])
    found = re.findall(r"([-+]) (\S+) \* (.+?) +odds ratio ([\d.]+)", text)
    slope = {term: float(sign + size) for sign, size, term, _ in found}
    ratio = {term: float(each) for *_, term, each in found}
    assert ratio["age"] == pytest.approx(np.exp(0.08), abs=0.015)
    assert ratio["[smoker = current]"] == pytest.approx(np.exp(1.2), rel=0.25)
    assert "a gap counts as 60.1\n" in text
    assert "former" not in (small / "report.html").read_text()

    new = patients(300, 1)[["smoker", "age", "label"]]
    logit = intercept + slope["age"] * new["age"]
    logit += new["smoker"].map(lambda level: slope.get(f"[smoker = {level}]", 0.0))
    proba = commands.pipeline(small).predict_proba(new)
    np.testing.assert_allclose(proba[:, 0], 1 / (1 + np.exp(-logit)), atol=1e-6)

    commands.automl("export", small, "--out", tmp_path / "m.onnx")
    np.testing.assert_allclose(run_graph(tmp_path / "m.onnx", new)[0], proba, atol=1e-4)
    assert "training" in commands.automl("evaluate", small, data).output
    assert "smoker" in commands.automl("audit", small, "--top", 5).stdout


def test_a_student_of_text_reads_words_and_cannot_be_exported(tmp_path):
    table, fresh = tables.messages(), tables.messages(seed=1)
    search = AutoMLClassifier(models=["logistic"], features=["words"], **QUICK)
    student = search.fit(table, table.pop("label")).distil(model="mlp", time_budget=AT_ONCE)
    assert roc_auc_score(fresh["label"], student.predict_proba(fresh)[:, 1]) > 0.98
    with pytest.raises(InputError, match="text of 'message'"):
        student.export(tmp_path / "model.onnx")


def test_a_student_of_history_reads_it_and_cannot_be_exported(tmp_path):
    table = events.payments(2500)
    past, later = table[:2000], table[2000:]
    search = AutoMLClassifier(models=["lightgbm"], **events.HISTORY, **QUICK | {"folds": 3})
    search.fit(past.drop(columns="label"), past["label"])
    student = search.distil(model="lightgbm", time_budget=AT_ONCE)
    scores = [
        roc_auc_score(later["label"], each.pipeline_.predict_proba(later, history=past)[:, 1])
        for each in (student, search)
    ]
    assert scores[0] > max(0.8, scores[1] - 0.03)
    with pytest.raises(InputError, match="history of 'card'"):
        student.export(tmp_path / "model.onnx")
    with pytest.raises(InputError, match="max_columns"):
        search.distil(max_columns=2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "svm"], "logistic"),
        (["--max-columns", 0], "from 1 up"),
        (["--time", 0], "above 0"),
    ],
)
def test_a_bad_option_is_refused_and_nothing_is_written(teacher, tmp_path, options, cause):
    assert cause in commands.refusal("distil", teacher.run_, "--out", tmp_path / "new", *options)
    assert not (tmp_path / "new").exists()
