"""`words`, through a search and its saved pipeline."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from automl_core import AutoMLClassifier, Context, Features, InputError, Rows, Texts, audit_rows
from automl_plugins.features.words import Words
from tests.commands import automl, leaderboard, pipeline, refusal, summary
from tests.tables import messages, mixed, saved

QUICK = {"models": ["logistic"], "samplers": ["none"], "n_trials": 1}


def text_rows(texts, y):
    X = Features.fit(np.zeros((len(y), 1), np.float32))
    return Rows(Features(X.native, X.encoder, {"text": Texts.of(texts)}), np.asarray(y))


@pytest.fixture(scope="module")
def text_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    data = saved(messages(), folder / "messages.csv")
    space = ("--models", "logistic,lightgbm", "--samplers", "none", "--trials", 2)
    automl("search", data, "--target", "label", "--out", folder / "run", *space)
    return folder / "run"


def test_a_table_of_one_text_column_is_learnt(text_run):
    fresh = messages(seed=1)
    proba = pipeline(text_run).predict_proba(fresh)[:, 1]
    assert average_precision_score(fresh["label"] == "spam", proba) > 0.95
    assert {row["features"] for row in leaderboard(text_run)} == {"words"}
    assert "words" not in summary(text_run)["not_reached"]


def test_a_text_scores_the_same_alone_and_in_any_case(text_run):
    fresh, loaded = messages(20, seed=2), pipeline(text_run)
    together = loaded.predict_proba(fresh)
    shouted = fresh.assign(message=fresh["message"].str.upper())
    alone = np.vstack([loaded.predict_proba(shouted.iloc[[row]]) for row in range(20)])
    assert alone == pytest.approx(together, abs=1e-5)
    assert np.isfinite(loaded.predict_proba(pd.DataFrame({"message": [None, "", "\0"]}))).all()


def test_the_pipeline_holds_no_word(text_run):
    assert b"lottery" not in (text_run / "pipeline.joblib").read_bytes()


def test_explain_and_audit_name_the_words_that_counted(text_run):
    loaded = pipeline(text_run)
    rows = pd.DataFrame({"message": ["baba Lottery keke, dodo lili", "baba keke"]}, index=[7, 9])
    weights = loaded.explain_words(rows)
    assert weights.iloc[0][["row", "column", "word"]].tolist() == [7, "message", "lottery"]
    assert list(loaded.explain(rows).columns) == ["message"]
    assert loaded.explain(rows)["message"][7] > 0 > loaded.explain(rows)["message"][9]
    assert audit_rows(text_run, rows, top=1)["words"][0].startswith("lottery")
    assert audit_rows(text_run, top=1)["words"][0].split(",")[0] in ("lottery", "prize", "winner")


@pytest.mark.workers
def test_a_text_run_resumes_and_retunes(text_run, tmp_path):
    automl("retune", text_run, "--out", copy := tmp_path / "copy", "--metric", "f1")
    automl("resume", copy, "--trials", 1)
    assert [row["status"] for row in leaderboard(copy)] == ["complete"] * 4
    assert pipeline(copy).predict(pd.DataFrame({"message": ["a lottery prize"]}))[0] == "spam"


def test_pasted_texts_do_not_inflate_the_score():
    table = messages(300)
    table["label"] = np.random.default_rng(0).permutation(table["label"])
    table = pd.concat([table, table.query("label == 'spam'")] * 2 + [table.head(40)])
    search = AutoMLClassifier(**QUICK).fit(table[["message"]], table["label"])
    assert search.summary_["estimate"]["auc"]["value"] < 0.7


def test_an_unseen_product_name_is_judged_by_its_words():
    rng = np.random.default_rng(0)
    names = np.array(
        [f"{kind} model {n}" for kind in ("Gold Phone", "Oak Chair") for n in range(40)]
    )
    X = pd.DataFrame({"product": rng.choice(names, 800)})
    y = X["product"].str.startswith("Gold") & (rng.random(800) < 0.5)
    search = AutoMLClassifier(**QUICK).fit(X, y)
    assert search.summary_["columns"][0]["kind"] == "category"
    new = pd.DataFrame({"product": ["gold phone pro max", "oak chair, tall"]})
    phone, chair = search.predict_proba(new)[:, 1]
    assert phone > 0.3 > 0.1 > chair


def test_text_names_a_column_that_looks_like_an_identifier():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.2
    X = pd.DataFrame(
        {"mail": [f"u{n}@{'tempbox' if bad else 'firm'}.org" for n, bad in enumerate(y)]}
    )
    search = AutoMLClassifier(text="mail", **QUICK).fit(X, y)
    assert search.predict(pd.DataFrame({"mail": ["x@tempbox.org", "x@firm.org"]})).tolist() == [
        True,
        False,
    ]


def test_naming_it_without_a_text_is_refused(data, tmp_path):
    line = refusal(
        "search", data, "--target", "label", "--features", "words", "--out", tmp_path / "run"
    )
    assert "--text" in line
    assert not (tmp_path / "run").exists()
    with pytest.raises(InputError, match="Did you mean 'words'"):
        AutoMLClassifier(features=["word"]).fit(mixed().drop(columns="label"), mixed()["label"])


@pytest.mark.parametrize(
    ("common", "telling"),
    [
        ("今天天气很好我们去公园", "中奖"),
        ("आज मौसम अच्छा है और हम बाहर", "इनाम"),
        ("วันนี้อากาศดีมาก", "รางวัล"),
        ("сегодня мы идём гулять в парк", "выигрыш"),
    ],
)
def test_any_script_is_read(common, telling):
    rng = np.random.default_rng(0)
    y = (np.arange(200) % 5 == 0).astype(int)
    texts = [common[: rng.integers(3, 9)] + telling * bad + common[rng.integers(5) :] for bad in y]
    new = Words().fit_columns(text_rows(texts, y), Context(n_classes=2))
    assert average_precision_score(y, new.train[:, 0]) > 0.99


def test_each_of_many_classes_gets_its_column():
    y = np.arange(600) % 30
    texts = [f"about topic{label} and {row % 7}" for row, label in enumerate(y)]
    new = Words().fit_columns(text_rows(texts, y), Context(n_classes=30))
    assert (new.train.argmax(axis=1) == y).mean() > 0.98


@pytest.fixture(scope="module")
def maker():
    table = messages(200)
    rows = text_rows(table["message"], (table["label"] == "spam").astype(int))
    return pickle.loads(pickle.dumps(Words().fit_columns(rows, Context(n_classes=2)).maker))


@given(st.lists(st.text(max_size=12) | st.just("a lottery"), min_size=1, max_size=5))
def test_any_text_gives_the_same_finite_score_in_any_batch(maker, texts):
    together = maker.columns(text_rows(texts, [0] * len(texts)).X)
    alone = np.vstack([maker.columns(text_rows([text], [0]).X) for text in texts])
    assert np.isfinite(together).all()
    assert alone == pytest.approx(together, abs=1e-5)
