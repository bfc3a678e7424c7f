"""The panels that samplers and models supply through the plugin interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from automl_core.report.facts import Facts
from automl_core.report.parts import Chart, Heatmap, Part, Section, Series, Table
from automl_core.trials.record import Record

_MOST_ROWS, _MOST_COLUMNS, _MOST_POINTS = 200, 100, 200


def panels_section(facts: Facts) -> Section | None:
    leaders = {r.trial for field in ("model", "sampler") for r in facts.best_of_each(field)}
    parts = [
        _part(panel, record, place)
        for record in facts.ranked
        if record.trial in leaders
        for place, panel in enumerate(record.panels, start=1)
    ]
    text = "What the best trial of a sampler or model shows of itself, from one of its folds."
    section = Section(
        name="inside", title="Inside the models", text=[text], parts=parts, folded=True
    )
    return section if parts else None


def _part(panel: Mapping[str, Any], record: Record, place: int) -> Part:
    head: dict[str, Any] = {
        "name": f"trial-{record.trial}-panel-{place}",
        "title": f"{record.sampler}+{record.model} (trial {record.trial}): {panel['title']}",
        "caption": str(panel["caption"]),
    }
    rows, columns, corner = panel["rows"], panel["columns"], str(panel["row_title"])
    values = np.array(panel["values"])
    if not values.size or values.shape != (len(rows), len(columns)):
        head["caption"] = "The plugin did not give one value for each row and column."
        return Table(**head, header=[], rows=[])
    columns, values = columns[:_MOST_COLUMNS], values[:, :_MOST_COLUMNS]
    if panel["kind"] == "lines":
        kept = np.unique(np.linspace(0, len(rows) - 1, _MOST_POINTS).round().astype(int))
        x = _positions(rows)[kept]
        lines = [Series(title, x, y) for title, y in zip(columns, values[kept].T, strict=True)]
        return Chart(**head, x_title=corner, y_title="", series=lines)
    rows, values = rows[:_MOST_ROWS], values[:_MOST_ROWS]
    if panel["kind"] == "heatmap":
        cells, shades = values.tolist(), (values - values.min()) / (np.ptp(values) or 1.0)
        head["caption"] += f" From {values.min():z.2g} (lightest) to {values.max():z.2g} (darkest)."
        return Heatmap(
            **head, row_title=corner, rows=rows, columns=columns, values=cells, shades=shades
        )
    typed = [(c.astype(int) if np.all(c == c.round()) else c).tolist() for c in values.T]
    return Table(**head, header=[corner, *columns], rows=list(zip(rows, *typed, strict=True)))


def _positions(rows: list[str]) -> np.ndarray:
    """The numbers that the rows are named by, or else their places."""
    try:
        return np.array(rows, dtype=float)
    except ValueError:
        return np.arange(1.0, len(rows) + 1)
