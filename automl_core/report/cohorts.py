"""The table of development rows beside those of a validation, which papers call Table 1."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from automl_core.report.parts import Table
from automl_core.system.privacy import CROWD
from automl_core.table import find_column
from automl_core.table.cells import as_text
from automl_core.table.columns import Category, Column, Date, Number
from automl_core.table.profile import Profile
from automl_core.validation.evaluation import Evaluation

_MOST_COLUMNS, _MOST_LEVELS = 200, 6
_QUARTILES = (0.5, 0.25, 0.75)

Line = list[Any]


@dataclass(frozen=True)
class _Described:
    """One column in one set of rows. `shares` are those of a category's codes, among all rows."""

    rows: int
    gaps: float
    quartiles: Sequence[float]
    shares: Mapping[float, float]
    moments: tuple[float, float] | None = None

    @classmethod
    def of_values(cls, values: np.ndarray, column: Column) -> Self:
        known = values[~np.isnan(values)].astype(float)
        rows, gaps = len(values), 1 - len(known) / len(values)
        if isinstance(column, Category) or not len(known):
            return cls(rows, gaps, (), (pd.Series(known).value_counts() / rows).to_dict())
        quartiles = np.quantile(known, _QUARTILES).tolist()
        return cls(rows, gaps, quartiles, {}, (known.mean(), known.var()))

    @classmethod
    def of_profile(cls, profile: Profile) -> Self:
        quartiles = [profile.quantile(each) for each in _QUARTILES] if profile.quantiles else []
        shares = np.multiply(profile.shares, 1 - profile.gaps).tolist()
        return cls(
            profile.rows, profile.gaps, quartiles, dict(zip(profile.levels, shares, strict=True))
        )


def cohorts_table(evaluation: Evaluation) -> Table:
    caption = (
        "Numbers are medians, with quartiles. The standardised difference is these rows' mean less "
        "the development rows', in their pooled deviation: past 0.1 either way, the two differ "
        "noticeably. Rows are unweighted."
    )
    if evaluation.run is None:
        caption += " A pipeline keeps only rounded figures. For exact ones, evaluate its run."
    if (count := len(evaluation.pipeline.schema.inputs)) > _MOST_COLUMNS:
        caption += f" Only the first {_MOST_COLUMNS} of {count:,} columns are shown."
    return Table(
        name="cohorts",
        title="The development rows, and these",
        header=["Column", "Development", "These rows", "Std. difference"],
        rows=[*_classes(evaluation), *_columns(evaluation)],
        caption=caption,
    )


def _classes(evaluation: Evaluation) -> Iterator[Line]:
    y, pipeline = evaluation.cases.predictions.y, evaluation.pipeline
    counts = evaluation.promise.class_counts if evaluation.promise else {}
    total = sum(counts.values())
    yield ["Rows", f"{total:,}" if total else None, f"{len(y):,}", None]
    for code, (name, count) in enumerate(counts.items()):
        title = f"{pipeline.state.roles.target}: {name}"
        yield _shares(title, (count / total, total), (float(np.mean(y == code)), len(y)))


def _columns(evaluation: Evaluation) -> Iterator[Line]:
    """A run has the development rows, and a pipeline its profile of them. Format 1 has none."""
    schema, table, run = evaluation.pipeline.schema, evaluation.table, evaluation.run
    if not (run or schema.profiles):
        return
    for column in [column for column in schema.columns if column.outputs][:_MOST_COLUMNS]:
        place = schema.sources.index(column.name)
        values = evaluation.native[:, place]
        now = _Described.of_values(values, column)
        if run:
            then = _Described.of_values(run.task.columns(schema.names)[:, place], column)
        else:
            then = _Described.of_profile(schema.profiles[column.name])
        if isinstance(column, Category):
            for code, level in _common_levels(table[find_column(table, column.name)], values):
                shares = ((each.shares.get(code, 0.0), each.rows) for each in (then, now))
                yield _shares(f"{column.name}: {level}", *shares)
        elif isinstance(column, Number) or (isinstance(column, Date) and column.parts[0] == "time"):
            texts = (_quartiles(each.quartiles, isinstance(column, Date)) for each in (then, now))
            yield [column.name, *texts, _standardised_difference(then.moments, now.moments)]
        else:
            continue
        if then.gaps or now.gaps:
            gap = "empty or unknown" if isinstance(column, Category) else "empty"
            yield _shares(f"{column.name}: {gap}", (then.gaps, then.rows), (now.gaps, now.rows))


def _common_levels(cells: pd.Series, values: np.ndarray) -> Iterator[tuple[float, str]]:
    """Codes and names. A pipeline keeps no names of levels, so they are taken from these rows."""
    codes, first, counts = np.unique(values, return_index=True, return_counts=True)
    named = np.flatnonzero(~np.isnan(codes) & (counts >= CROWD))
    for place in named[np.argsort(-counts[named], kind="stable")][:_MOST_LEVELS]:
        yield float(codes[place]), as_text(cells.iloc[first[place]]).strip()


def _shares(name: str, then: tuple[float, int], now: tuple[float, int]) -> Line:
    """Each side is a share, and the number of rows that it is of."""
    texts = (f"{round(share * rows):,} ({share:.1%})" for share, rows in (then, now))
    moments = ((share, share * (1 - share)) for share, _ in (then, now))
    return [name, *texts, _standardised_difference(*moments)]


def _quartiles(values: Sequence[float], days: bool) -> str | None:
    def written(value: float) -> str:
        if days:
            return str(np.datetime64(int(value), "D"))
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.4g}"

    return "{} ({} to {})".format(*map(written, values)) if values else None


def _standardised_difference(
    then: tuple[float, float] | None, now: tuple[float, float] | None
) -> float | None:
    """From each side's mean and variance."""
    if then and now and (deviation := np.sqrt((then[1] + now[1]) / 2)):
        return float((now[0] - then[0]) / deviation)
    return None
