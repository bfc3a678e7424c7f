import csv
import html
import re
import shutil
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics

from tests import tables
from tests.commands import automl, refusal, summary, toy_search

LEADING = ["expect", "classes", "curves", "probabilities", "importance", "disputes", "record"]
FOLDED = ["reading", "leaderboards", "samplers", "sampling", "time", "failures", "inside"]

PANELS = """
from automl_core import ModelSpec, Panel, hookimpl
import numpy as np

class Shows:
    def fit_folds(self, folds, context):
        return [self] * len(folds)

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)

    def panels(self, rows, classes):
        names = {"rows": [f"<r{n}>" for n in range(40)], "columns": ["<i>", "b"]}
        values = np.arange(80).reshape(40, 2)
        kinds = ("heatmap", "lines", "table")
        ragged = Panel(title="ragged", kind="lines", values=[1, 2], **names)
        return [*(Panel(title=kind, kind=kind, values=values, **names) for kind in kinds), ragged]

@hookimpl
def automl_models():
    return [ModelSpec(name="shows", target=Shows)]
"""


def page(run):
    return (run / "report.html").read_text(encoding="utf-8")


def page_tables(run):
    """By name, each table's rows of text."""
    found = {}
    for name, body in re.findall(r'<figure id="(.*?)"(.*?)</figure>', page(run), re.DOTALL):
        rows = re.findall(r"<tr>(.*?)</tr>", body, re.DOTALL)
        cells = (re.findall(r"<t[dh]\b.*?>(.*?)</t[dh]>", row) for row in rows)
        if rows:
            found[name] = [[html.unescape(re.sub("<.*?>", "", c)) for c in row] for row in cells]
    return found


def test_a_search_writes_every_section_in_order_and_says_what_it_left_out(searched, reported):
    assert re.findall(r'<section id="(.*?)"', page(searched)) == LEADING + FOLDED
    assert re.findall(r'<section id="(.*?)">\s*<details>', page(searched)) == FOLDED
    assert "automl report RUN" in page(searched)
    assert "automl report RUN" not in page(reported)


def test_importances_rank_the_column_that_decides_first(reported, hostile_names):
    _, first, *rest = page_tables(reported)["importances"]
    assert first[0] == hostile_names["amount"]
    assert float(first[1]) > 5 * max(float(row[1]) for row in rest)


def test_importances_are_measured_on_held_out_rows_by_a_longer_search_itself(tmp_path):
    data = tables.saved(tables.noise(rows=400, positives=100), tmp_path / "noise.csv")
    run = toy_search(data, tmp_path / "run", "--no-blend", models="parrot", trials=10)
    rows = page_tables(run)["importances"][1:]
    assert len(rows) == 4
    # On its own training rows, a parrot would lose much by any shuffle.
    assert all(float(rise) <= 3 * float(error) + 0.001 for _, rise, error in rows)


def test_the_page_names_a_mislabelled_row_but_holds_no_cell(reported, hostile_table, hostile_names):
    amounts = hostile_table[hostile_names["amount"]]
    assert page_tables(reported)["disputed-rows"][1][0] == str(amounts.idxmin() + 1)
    text = page(reported)
    assert "secret-" not in text
    assert not any(cell in text for cell in amounts.astype(str) if len(cell) >= 7)


def test_class_counts_show_what_a_sampler_did(reported):
    counts = {
        name: list(map(int, rest)) for name, *rest in page_tables(reported)["class-counts"][1:]
    }
    before = counts["One fold, before sampling"]
    assert counts["Sampler none"] == before
    assert max(counts["Sampler random_over"]) == max(before)
    assert min(counts["Sampler random_over"]) > min(before)


def test_exported_tables_match_the_page(reported):
    shown = page_tables(reported)
    files = {path.stem: path for path in (reported / "figures").glob("*.csv")}
    drawn = {path.stem for path in (reported / "figures").glob("*.svg")}
    assert files.keys() == {*shown, *drawn, "folds", "out-of-fold"}
    for name, rows in shown.items():
        exported = list(csv.reader(files[name].read_text(encoding="utf-8").splitlines()))
        ends = [
            place for place, title in enumerate(exported[0]) if title.endswith((": low", ": high"))
        ]
        exported = np.delete(exported, ends, axis=1)
        rows = [[re.sub(r" \(\S+ to \S+\)$", "", cell) for cell in row] for row in rows]
        assert np.shape(exported) == np.shape(rows)
        for cell, text in zip(np.ravel(exported), np.ravel(rows), strict=True):
            assert not cell.startswith("=")
            if cell.removeprefix("'") != text.replace("–", ""):
                assert float(cell) == pytest.approx(float(text.replace(",", "")), abs=5.001e-4)


def test_exported_predictions_give_the_pages_scores(reported, hostile_table):
    rows = pd.read_csv(reported / "figures" / "out-of-fold.csv").replace("'=1+1", "=1+1")
    assert rows["label"].tolist() == hostile_table["label"][rows["row"] - 1].tolist()
    folds = pd.read_csv(reported / "figures" / "folds.csv")
    pd.testing.assert_frame_equal(folds, rows[["row", "repeat", "fold"]])
    shown = page_tables(reported)
    confusion = metrics.confusion_matrix(rows["label"], rows["prediction"])
    assert [list(map(int, row[1:])) for row in shown["confusion"][1:]] == confusion.tolist()
    auc = metrics.roc_auc_score(rows["label"], rows.filter(like="p_"), multi_class="ovr")
    assert {row[0]: row[1] for row in shown["estimate"]}["AUC"] == f"{auc:.3f}"


def test_exported_figures_are_svg_with_labels_as_text(reported, hostile_names):
    figures = {path.stem: ET.parse(path).getroot() for path in reported.glob("figures/*.svg")}
    assert {figure.tag for figure in figures.values()} == {"{http://www.w3.org/2000/svg}svg"}
    texts = {name: {text.strip() for text in svg.itertext()} for name, svg in figures.items()}
    for name in ("roc", "precision-recall"):
        assert {"pipeline", "logistic", "decision_tree"} <= {t.split(",")[0] for t in texts[name]}
    assert {"Sensitivity", "1 − specificity"} <= texts["roc"]
    assert {"True class", "Predicted class"} <= texts["confusion"]
    assert {"正常", "</svg><b>x"} <= texts["confusion"] & texts["calibration"]
    assert {hostile_names["amount"], hostile_names["noise"]} <= texts["importance-bars"]


def test_each_figure_is_also_a_pdf_with_real_fonts_and_a_png_for_print(reported):
    for svg in reported.glob("figures/*.svg"):
        pdf = svg.with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF")
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf
        with Image.open(svg.with_suffix(".png")) as png:
            assert png.info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_a_curves_points_and_its_area_are_scikit_learns(reported):
    rows = pd.read_csv(reported / "figures" / "out-of-fold.csv")
    event, risk = rows["label"] == "'=1+1", rows["p_=1+1"]
    points = pd.read_csv(reported / "figures" / "roc.csv").query("Series == 'pipeline'")
    x, y = points["1 − specificity"], points["Sensitivity"]
    theirs = np.transpose(metrics.roc_curve(event, risk, drop_intermediate=False)[:2])
    assert {*map(tuple, np.c_[x, y].round(9))} <= {*map(tuple, theirs.round(9))}
    auc = metrics.roc_auc_score(event, risk)
    assert np.trapezoid(y, x) == pytest.approx(auc)
    assert f">pipeline, AUC {auc:.3f}<" in page(reported)
    assert f">pipeline, AP {metrics.average_precision_score(event, risk):.3f}<" in page(reported)


def test_an_export_overwrites_nothing(searched, tmp_path):
    run = shutil.copytree(searched, tmp_path / "run")
    mine = tmp_path / "paper" / "roc.svg"
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "roc.svg exists" in refusal("report", run, "--export", mine.parent)
    assert "Cannot write" in refusal("report", run, "--export", mine)
    assert list(mine.parent.iterdir()) == [mine]
    assert mine.read_text() == "mine"


def test_a_folder_that_is_no_run_is_refused(tmp_path):
    assert "not a run folder" in refusal("report", tmp_path)


def test_a_retuned_run_has_a_page_for_its_own_objective(run, tmp_path):
    automl("retune", run, "--out", tmp_path / "new", "--min-recall", 0.7)
    assert "at a recall of at least 0.7" in page(tmp_path / "new")
    recall = summary(tmp_path / "new")["per_class"]["fraud"]["recall"]
    assert f"finds {recall:.0%} of them" in page(tmp_path / "new")
    record, saved = dict(page_tables(tmp_path / "new")["run"]), summary(tmp_path / "new")
    assert float(record["Threshold"]) == pytest.approx(saved["threshold"], rel=1e-5)
    assert (record["Seed"], record["Data hash"]) == (
        str(saved["seed"]),
        saved["data_hash"],
    )


def test_periods_failures_and_a_plugins_panels_are_shown(tmp_path):
    table = tables.mixed().assign(week=np.arange(300) // 10)
    plugin = tmp_path / "shows.py"
    plugin.write_text(PANELS)
    options = ("--order", "week", "--plugin", plugin, "--grid", "--metric", "undefined")
    data = tables.saved(table, tmp_path / "t.csv")
    run = toy_search(data, tmp_path / "run", *options, models="centroid,raises,shows", trials=0)
    automl("report", run, "--export", tmp_path / "figures")

    shown = page_tables(run)
    assert shown["estimate"][1][1:] == ["–", "–", "–", "ZeroDivisionError: nothing to count"]
    scored = sum(rates["rows"] for rates in summary(run)["per_class"].values())
    assert sum(int(row[3]) for row in shown["periods"][1:]) == scored
    assert shown["periods"][-1][2] == "29"
    assert dict(shown["run"])["Period"] == "0 to 29"
    assert shown["failed-trials"][1][:4] == [
        "failed",
        "none",
        "raises",
        "RuntimeError: no convergence",
    ]
    (panel,) = (rows for name, rows in shown.items() if name.endswith("panel-3"))
    assert panel[-1] == ["<r39>", "78", "79"]
    figures = list(tmp_path.glob("figures/*-panel-*.svg"))
    assert len(figures) == 2
    assert all("<i>" in ET.parse(figure).getroot().itertext() for figure in figures)
    assert "one value for each row and column" in page(run)
