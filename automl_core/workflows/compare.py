"""Comparing models or samplers over the runs of several tables, as a methods paper does."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from automl_core.components.registry import Registry
from automl_core.errors import InputError, unknown_name
from automl_core.report.comparison import comparison_page
from automl_core.report.export import export
from automl_core.report.render import render_page
from automl_core.runs.folder import Run
from automl_core.runs.leaderboard import BLEND, GROUPS, Leaderboard, View
from automl_core.system.spelling import names_parameters
from automl_core.table.names import listed
from automl_core.validation.ranks import LEVEL, rank_methods


@names_parameters
def compare_runs(
    runs: Sequence[Any] | Mapping[str, Any],
    *,
    by: str = "model",
    metric: str | None = None,
    out: str | Path | None = None,
) -> dict[str, Any]:
    """Scores, mean ranks and tests over several tables, as `automl compare --format json` gives.

    `runs` has run folders or fitted searches, in a list or by their table's name. `by` is "model",
    "sampler" or "pair". `out` is a folder for the page and its critical-difference diagram.
    """
    return compare(runs, by, metric, None if out is None else Path(out))


def compare(
    runs: Sequence[Any] | Mapping[str, Any], by: str, metric: str | None, out: Path | None
) -> dict[str, Any]:
    if by not in GROUPS:
        raise unknown_name("choice of --by", by, GROUPS)
    named = _opened(runs)
    tables: dict[str, list[str]] = {}
    for name, run in named.items():
        tables.setdefault(run.manifest.data_hash, []).append(name)
    if len(tables) < 2:
        raise InputError(
            "compare needs runs on at least two different tables. For one table, use: "
            f"automl leaderboard RUN --by {by} --baseline NAME"
        )
    view = View(sort=metric, metrics=[metric] if metric else ())
    boards = {n: Leaderboard(r, Registry.discover(r.local_plugins), view) for n, r in named.items()}
    if len(metrics := {board.sort.name: board.sort for board in boards.values()}) > 1:
        raise InputError(
            f"The runs were ranked by {listed(list(metrics))}. Choose one with --metric."
        )
    (chosen,) = metrics.values()

    found = pd.DataFrame([_best_scores(board, by) for board in boards.values()], index=list(boards))
    # Runs of one table are not independent evidence, so they count as one.
    every = pd.DataFrame(
        {" & ".join(names): found.loc[names].mean() for names in tables.values()}
    ).T
    scores = every.dropna(axis=1)
    if scores.shape[1] < 2:
        raise InputError(
            f"Fewer than two {by}s have a {chosen.name} on every table. Search each table with "
            "--grid and the same --models and --samplers."
        )
    ranked = rank_methods(scores, chosen.sign)
    result = {
        "by": by,
        "metric": chosen.name,
        "maximize": chosen.spec.maximize,
        "scores": scores[list(ranked["mean_ranks"])].to_dict("index"),
        **ranked,
        "notes": list(_notes(named, every, scores, len(ranked["pairs"]))),
    }
    if out is not None:
        page = comparison_page(result)
        export(page, {"comparison.html": render_page(page)}, out, "--out")
    return result


def _opened(runs: Sequence[Any] | Mapping[str, Any]) -> dict[str, Run]:
    """By the names given, or else by as much of their paths as tells them apart."""
    if isinstance(runs, Mapping):
        return {str(name): Run.open(_folder(run)) for name, run in runs.items()}
    given = [runs] if isinstance(runs, str | os.PathLike) else runs
    opened = {_folder(run).resolve(): Run.open(_folder(run)) for run in given}
    shared = os.path.commonpath([folder.parent for folder in opened]) if opened else ""
    return {folder.relative_to(shared).as_posix(): run for folder, run in opened.items()}


def _folder(run: Any) -> Path:
    if not isinstance(folder := getattr(run, "run_", run), str | os.PathLike):
        raise InputError(f"Give run folders or fitted searches, not {type(run).__name__}.")
    return Path(folder)


def _best_scores(board: Leaderboard, by: str) -> dict[str, float]:
    best: dict[str, float] = {}
    for row in board.rows():
        if row["trial"] != BLEND and (value := row[board.sort.name]) is not None:
            best.setdefault("+".join(row[field] for field in GROUPS[by]), value)
    return best


def _notes(
    runs: Mapping[str, Run], every: pd.DataFrame, scores: pd.DataFrame, n_pairs: int
) -> Iterator[str]:
    if left_out := [name for name in every if name not in scores]:
        yield f"Left out, for lack of a score on some table: {listed(left_out, 20)}."
    if len(runs) > len(scores):
        yield "Runs on the same table count as one, with their mean scores."
    if free := [name for name, run in runs.items() if not run.settings.grid]:
        yield (
            f"The search gave its leaders more trials in {listed(free)}, which favours them. For "
            "equal effort, search with --grid."
        )
    # A method that wins on every table has this p-value, and none can have less.
    if (least := n_pairs * 2.0 ** (1 - len(scores))) >= LEVEL:
        yield (
            f"With {len(scores)} tables no corrected p-value can be under {min(least, 1):.2g}, "
            "however large the differences. Add tables, or compare fewer methods."
        )
