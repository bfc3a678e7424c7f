"""Leaderboards, rebuilt from a run's records and stored probabilities."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from automl_core.components.registry import Registry
from automl_core.components.scoring import Metric, Predictions, Scores, score
from automl_core.errors import InputError, unknown_name
from automl_core.recipe.estimate import Bootstrap
from automl_core.recipe.goal import Goal
from automl_core.recipe.recipe import cross_fit_one
from automl_core.runs.folder import Run
from automl_core.runs.outcome import goal_of, load_predictions
from automl_core.trials.record import Record, features_of

BLEND = "blend"
GROUPS = {"model": ("model",), "sampler": ("sampler",), "pair": ("sampler", "model")}
_OTHER_HALF = {"model": "sampler", "sampler": "model"}

type Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class View:
    """With `by`, each group shows its best trial. `by` and `baseline` add each score's spread."""

    sort: str | None = None
    metrics: Sequence[str] = ()
    by: str = "trial"
    rule: str = "tuned"
    baseline: str | None = None


class Leaderboard:
    def __init__(self, run: Run, registry: Registry, view: View | None = None) -> None:
        self._run, self._view = run, view or View()
        self.goal: Goal = goal_of(run, registry)
        shown = self.goal.pick(registry, self._view.metrics or list(self.goal.metrics))
        default = self.goal.lead if self.goal.lead in shown else shown[0]
        self.sort = self.goal.pick(registry, [self._view.sort])[0] if self._view.sort else default
        self.metrics: list[Metric] = list({m.name: m for m in (*shown, self.sort)}.values())
        self.predictions = cache(self._predictions)

    def rows(self) -> list[Row]:
        """Best first; then the trials that have no score."""
        view, run = self._view, self._run
        rows = [self._trial_row(record) for _, record in sorted(run.records.items())]
        if view.by == "trial" and run.summary_path.exists() and run.summary["blended"]:
            rows.insert(0, self._blend_row())
        rows.sort(key=self._standing)
        base = None if view.baseline is None else _find(rows, view.baseline)
        if base and view.by in _OTHER_HALF and base[view.by] == view.baseline:
            return [self._compared(*pair, paired=True) for pair in _like_with_like(rows, view)]
        if view.by != "trial":
            rows = [group[0] for group in _grouped(rows, view.by)]
        if view.by != "trial" or base:
            rows = [self._compared(row, base, paired=bool(base)) for row in rows]
        return rows

    def _standing(self, row: Row) -> tuple[bool, float, float]:
        value, record = row[self.sort.name], self._run.records.get(row["trial"])
        loss = record.loss if record and record.complete else 0.0
        merit = -math.inf if value is None else self.sort.sign * value
        return row["status"] != "complete", -merit, loss

    def _predictions(self, trial: int | str) -> Predictions:
        run, held = self._run, self._run.held
        if self._view.rule == "argmax":
            blend = isinstance(trial, str)
            proba = load_predictions(run).proba if blend else run.proba(int(trial))[held.scored]
            return held.predictions(proba, proba.argmax(axis=1))
        if isinstance(trial, str):
            return load_predictions(run)
        return cross_fit_one(run.calibrated(trial), held, self.goal)[1]

    def _scores(self, trial: int | str, stored: Scores) -> Scores:
        """The stored scores, unless the view asks for another rule or metric."""
        known = stored.values.keys() | stored.reasons.keys()
        if self._view.rule == "tuned" and all(metric.name in known for metric in self.metrics):
            return stored
        return score(self.metrics, self.predictions(trial))

    def _trial_row(self, record: Record) -> Row:
        scores = Scores(record.scores, record.missing)
        if record.complete:
            scores = self._scores(record.trial, scores)
        head = {key: getattr(record, key) for key in ("trial", "sampler", "model")}
        head |= {"features": ",".join(features_of(record.params)), "status": record.status}
        return self._row(head, record.seconds, scores, record.params, record.reason)

    def _blend_row(self) -> Row:
        summary = self._run.summary
        weights = {member["trial"]: member["weight"] for member in summary["blend"]}
        features = {
            name: None for member in summary["blend"] for name in features_of(member["params"])
        }
        values = {name: each["value"] for name, each in summary["estimate"].items()}
        stored = Scores({name: value for name, value in values.items() if value is not None}, {})
        return self._row(
            {
                "trial": BLEND,
                "sampler": BLEND,
                "model": BLEND,
                "features": ",".join(features),
                "status": "complete",
            },
            sum(record.seconds for record in self._run.complete if record.trial in weights),
            self._scores(BLEND, stored),
            {f"trial {number}": round(weight, 4) for number, weight in weights.items()},
        )

    def _row(self, head: Row, seconds: float, scores: Scores, params: Row, reason: str = "") -> Row:
        names = [metric.name for metric in self.metrics]
        missing = [f"no {name}: {scores.reasons[name]}" for name in names if name in scores.reasons]
        return {
            **head,
            "seconds": round(seconds, 3),
            **{name: scores.values.get(name) for name in names},
            "params": params,
            "reason": "; ".join(filter(None, (reason, *missing))),
        }

    def _compared(self, row: Row, base: Row | None, paired: bool) -> Row:
        """Add each score's deviation over folds, and the paired difference from the baseline."""
        added: Row = {f"{metric.name}_sd": None for metric in self.metrics}
        if paired:
            added |= dict.fromkeys(("diff", "diff_low", "diff_high"))
            added["against"] = base and base["trial"]
        if row["status"] == "complete":
            predictions, held = self.predictions(row["trial"]), self._run.held
            fold = held.fold[held.scored]
            folds = [score(self.metrics, predictions.take(fold == f)) for f in np.unique(fold)]
            for name in (metric.name for metric in self.metrics):
                values = [each.values[name] for each in folds if name in each.values]
                added[f"{name}_sd"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
            if base and row[self.sort.name] is not None and base[self.sort.name] is not None:
                other = self.predictions(base["trial"])
                found = Bootstrap.of(held).difference(self.sort, predictions, other)
                added |= {
                    "diff": found["value"],
                    "diff_low": found["low"],
                    "diff_high": found["high"],
                }
        tail = {key: row[key] for key in ("params", "reason")}
        return {**{k: v for k, v in row.items() if k not in tail}, **added, **tail}


def _grouped(ranked: list[Row], by: str) -> list[list[Row]]:
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in ranked:
        groups.setdefault(tuple(row[key] for key in GROUPS[by]), []).append(row)
    return list(groups.values())


def _like_with_like(ranked: list[Row], view: View) -> list[tuple[Row, Row | None]]:
    """Per sampler, a trial and one of the baseline sampler with the same model; or the reverse.

    The best pair that differs in nothing else comes first, then the best with other parameters.
    """
    other = _OTHER_HALF[view.by]

    def all_else(row: Row) -> str:
        rest = {k: v for k, v in row["params"].items() if not k.startswith(f"{view.by}.")}
        return json.dumps([row[other], rest], sort_keys=True)

    complete = [row for row in ranked if row["status"] == "complete"]
    bases = [row for row in reversed(complete) if row[view.by] == view.baseline]
    matchers = [(key, {key(row): row for row in bases}) for key in (all_else, itemgetter(other))]
    pairs = []
    for group in _grouped(ranked, view.by):
        matches = (
            (row, known[key(row)])
            for key, known in matchers
            for row in group
            if row["status"] == "complete" and key(row) in known
        )
        pairs.append(next(matches, (group[0], None)))
    places = {row["trial"]: place for place, row in enumerate(ranked)}
    return sorted(pairs, key=lambda pair: places[pair[0]["trial"]])


def _find(ranked: list[Row], name: str) -> Row:
    """The best row with that trial number, sampler, model or `sampler+model`."""
    known: dict[str, Row] = {}
    for row in ranked:
        for key in (row["trial"], row["sampler"], row["model"], f"{row['sampler']}+{row['model']}"):
            known.setdefault(str(key), row)
    if name not in known:
        raise unknown_name("baseline", name, (key for key in known if not key.isdigit()))
    if known[name]["status"] != "complete":
        raise InputError(f"The baseline {name!r} has no complete trial. Choose another.")
    return known[name]


def as_table(rows: list[Row]) -> pd.DataFrame:
    """The rows as `leaderboard.csv` holds them, with `params` as JSON."""
    return pd.DataFrame([{**row, "params": json.dumps(row["params"])} for row in rows])
