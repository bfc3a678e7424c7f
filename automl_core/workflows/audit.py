"""The records most likely to be of a rare class, each with the columns most responsible."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.history.events import Events
from automl_core.history.store import History
from automl_core.interfaces.coded import Coded
from automl_core.pipeline import Pipeline
from automl_core.prediction.word_weights import telling_words
from automl_core.runs.assemble import fold_pipelines, with_all_columns
from automl_core.runs.folder import Run
from automl_core.system.spelling import names_parameters
from automl_core.table import find_column, read_batches
from automl_core.table.cells import spellings
from automl_core.table.names import kept_columns, match_names
from automl_core.workflows.audit_ranking import Ranking
from automl_core.workflows.audit_reasons import Reasons, typical_values
from automl_core.workflows.predict import history_for

_ROWS_FOR_SPELLINGS = 50_000


@dataclass(frozen=True, eq=False)
class _Suspects:
    """Rows that may be listed.

    Attributes:
        cells: As their source holds them, and indexed by their place in it.
        standing: What they are ranked by.
        events: Under `--entity`, what history reads of them.
    """

    cells: pd.DataFrame
    standing: pd.DataFrame
    proba: np.ndarray
    coded: Coded
    events: Events | None

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        proba: np.ndarray,
        coded: Coded,
        ranking: Ranking,
        keep: Sequence[str],
    ) -> Self:
        recall, cells = ranking.pipeline.state.recall, _as_written(rows, ranking.pipeline, keep)
        events = None if recall is None else recall.reader.read(rows, marked=False)
        return cls(cells, ranking.standing(rows, proba), proba, coded, events)

    def best_with(self, other: Self, ranking: Ranking) -> Self:
        standing = pd.concat([self.standing, other.standing])
        best = ranking.leaders(standing)
        events = [each for each in (self.events, other.events) if each is not None]
        return type(self)(
            pd.concat([self.cells, other.cells]).iloc[best],
            standing.iloc[best],
            np.vstack([self.proba, other.proba])[best],
            Coded.concatenate([self.coded, other.coded]).take(best),
            Events.joined(events).take(best) if events else None,
        )


@dataclass(frozen=True, eq=False)
class _Findings:
    """The listed rows, with `Explainer.weigh`'s result for them."""

    suspects: _Suspects
    weighed: tuple[pd.DataFrame, np.ndarray]
    words: list[str]
    past: History | None
    typical: dict[str, str]
    notes: list[str]
    labels: np.ndarray | None = None


@names_parameters
def audit_rows(
    source: Pipeline | str | os.PathLike[str],
    data: Any = None,
    *,
    top: int = 50,
    per: str | None = None,
    keep: Sequence[str] = (),
    positive: object = None,
    unmarked: bool = False,
    history: Any = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """The `top` rows by their probability of a rare class, likeliest first.

    A pipeline with a `miss_cost` ranks them by expected loss.

    Args:
        source: A pipeline, its file, or a run folder.
        data: A file or a table. With none, the run's training rows are ranked out of fold.
        per: `day`, `week` or `month`, to list the `top` rows of each.
        keep: Columns to copy to the result.
        positive: The class to look for, or a list. By default the run's positive class or, with
            many classes and none named, any but the commonest.
        unmarked: Rank only the training rows that are not labelled with such a class already.
        history: Under `entity`, the earlier rows, as `Pipeline.predict` takes them.

    Returns:
        `row` (1 is the first row of data), the kept columns, `label` for training rows, the
        likeliest of the classes looked for as `class`, any period, their `probability` and any
        `expected_loss` and `pays`, and for text its `words`.
        Then `column_N`, `value_N` and `contribution_N` for up to three reasons,
        and for each its `typical_N` value and `reason_N` in words. `attrs` holds the `classes`, the
        `baseline` that contributions start from, and `notes`.
    """
    keep = [keep] if isinstance(keep, str) else keep
    pipeline = source if isinstance(source, Pipeline) else Pipeline.load(Path(source))
    classes = pipeline.state.audited if positive is None else pipeline.labels.codes_of(positive)
    ranking = Ranking.of(pipeline, classes, top, per)
    if data is None:
        if isinstance(source, Pipeline) or not Path(source).is_dir():
            raise InputError("A pipeline holds no training rows. Give DATA, or its run folder.")
        if history is not None and not (isinstance(history, tuple) and not history):
            raise InputError("The training rows have their own history. Give DATA too.")
        run = Run.open(Path(source))
        ranking = replace(ranking, pipeline=with_all_columns(run, pipeline))
        return _as_table(_training_rows(run, ranking, keep, unmarked), ranking, keep)
    if unmarked:
        raise InputError("--unmarked picks among the training rows. Leave out DATA.")

    def read() -> Iterator[pd.DataFrame]:
        if isinstance(data, str | os.PathLike):
            trained = pipeline.trained
            yield from read_batches(Path(data), sheet, keep, encoding=encoding, trained=trained)
        else:
            yield pipeline.as_frame(data)

    past = history_for(pipeline, history, read(), encoding)
    return _as_table(_new_rows(read(), past, ranking, keep), ranking, keep)


def _new_rows(
    batches: Iterable[pd.DataFrame], past: History | None, ranking: Ranking, keep: Sequence[str]
) -> _Findings:
    """Only the leaders outlive their batch, so a file of any length fits in memory."""
    pipeline, rows = ranking.pipeline, 0
    leaders: _Suspects | None = None
    typical: dict[str, str] = {}
    for batch, coded in pipeline.code_batches(batches, past):
        proba = pipeline.proba_of(coded)
        best = ranking.leaders(ranking.standing(batch, proba))
        own = _Suspects.of(batch.iloc[best], proba[best], coded.take(best), ranking, keep)
        leaders = own if leaders is None else leaders.best_with(own, ranking)
        typical = typical or typical_values(pipeline.schema, batch)
        rows += len(batch)
    if leaders is None or not rows:
        raise InputError("There is no row to rank. Give DATA a row below its header.")
    explainer = pipeline.explainer(ranking.classes)
    weighed, words = explainer.weigh(leaders.coded), telling_words(explainer, leaders.coded)
    return _Findings(leaders, weighed, words, past, typical, [f"Ranked {rows:,} rows."])


def _training_rows(run: Run, ranking: Ranking, keep: Sequence[str], unmarked: bool) -> _Findings:
    """Each row is scored and explained by the fold that held it out, averaged over repeats."""
    task, repeats, pipeline = run.task, len(run.task.fold), ranking.pipeline
    wanted = ~np.isin(task.y, ranking.classes) if unmarked else np.ones(len(task.y), bool)
    folds = [(each, task.split(n)[1]) for n, each in enumerate(fold_pipelines(run, pipeline))]
    proba = np.zeros((len(task.y), task.n_classes))
    for model, held_out in folds:
        rows = held_out[wanted[held_out]]
        proba[rows] += model.proba_of(task.coded.take(rows)) / repeats
    table = run.read_table()
    ranked = np.flatnonzero(wanted & (task.fold[0] >= 0))
    standing = ranking.standing(table.iloc[task.source_row[ranked]], proba[ranked])
    best = ranked[ranking.leaders(standing)]
    listed = table.iloc[task.source_row[best]]
    suspects = _Suspects.of(listed, proba[best], task.coded.take(best), ranking, keep)

    contributions = pd.DataFrame(0.0, range(len(best)), pipeline.schema.inputs)
    evidence, words = np.zeros(suspects.coded.native.shape), np.full(len(best), "", dtype=object)
    for model, held_out in folds:
        own = np.isin(best, held_out)
        explainer, coded = model.explainer(ranking.classes), task.coded.take(best[own])
        explained, weights = explainer.weigh(coded)
        words[own] = telling_words(explainer, coded)
        contributions.loc[own] += explained.to_numpy() / repeats
        evidence[own] += weights / repeats

    notes = [f"Ranked {len(ranked):,} training rows, each by models that did not train on it."]
    if unscored := np.count_nonzero(wanted) - len(ranked):
        notes.append(
            f"The earliest {unscored:,} rows have no such model under --order."
            if task.trains is None
            else f"The folds that you gave never validate {unscored:,} more rows."
        )
    typical = typical_values(pipeline.schema, table.iloc[:_ROWS_FOR_SPELLINGS])
    labels = np.array(task.class_names, dtype=object)[task.y[best]]
    past = pipeline.as_history(None)
    return _Findings(
        suspects, (contributions, evidence), words.tolist(), past, typical, notes, labels
    )


def _as_written(rows: pd.DataFrame, pipeline: Pipeline, keep: Sequence[str]) -> pd.DataFrame:
    """The cells that the list may show, as text, since batches can differ in their types."""
    inputs = match_names(pipeline.schema.inputs, rows.columns.tolist()).values()
    columns = {}
    for name in dict.fromkeys([*(find_column(rows, name) for name in keep), *inputs]):
        places, texts = spellings(rows[name])
        columns[name] = np.array(texts, dtype=object)[places]
    return pd.DataFrame(columns, index=rows.index)


def _as_table(found: _Findings, ranking: Ranking, keep: Sequence[str]) -> pd.DataFrame:
    pipeline, classes, suspects = ranking.pipeline, ranking.classes, found.suspects
    names = np.array(pipeline.labels.names, dtype=object)[classes]
    recalled = found.past.findings(suspects.events) if found.past and suspects.events else []
    reasons = Reasons(pipeline.schema, suspects.cells, *found.weighed, recalled, found.typical)
    added = {
        **({} if found.labels is None else {"label": found.labels}),
        "class": names[suspects.proba[:, classes].argmax(axis=1)],
        **suspects.standing.to_dict("list"),
        **ranking.verdicts(suspects.standing),
        **({"words": found.words} if any(c.worded for c in pipeline.schema.columns) else {}),
        **reasons.as_columns(),
    }
    kept = kept_columns(suspects.cells, keep, beside=["row", *added]).to_dict("list")
    table = pd.DataFrame({"row": suspects.cells.index + 1, **kept, **added})
    baseline = pipeline.explainer(classes).baseline
    table.attrs = {"classes": names.tolist(), "baseline": baseline, "notes": found.notes}
    return table
