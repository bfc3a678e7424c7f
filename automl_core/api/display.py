"""How a fitted search shows itself in a notebook. pandas escapes the users' text in tables."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from automl_core.report.estimate import known_and_new_tables
from automl_core.system.spelling import in_python

_TOP_ROWS = 10
_STYLE: dict[str, Any] = {"index": False, "na_rep": "-", "float_format": "{:.3f}".format}


def as_text(summary: Mapping[str, Any], leaderboard: pd.DataFrame) -> str:
    tables = _tables(summary, leaderboard).items()
    parts = [f"{title}\n{table.to_string(**_STYLE)}" for title, table in tables]
    return "\n\n".join([*parts, *_notes(summary)])


def as_html(summary: Mapping[str, Any], leaderboard: pd.DataFrame) -> str:
    parts = [
        f"<p><strong>{escape(title)}</strong></p>{table.to_html(border=0, **_STYLE)}"
        for title, table in _tables(summary, leaderboard).items()
    ]
    parts += [f"<p>{escape(note)}</p>" for note in _notes(summary)]
    # Without these classes, Jupyter would typeset a label such as "$0 to $9" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _tables(summary: Mapping[str, Any], leaderboard: pd.DataFrame) -> dict[str, pd.DataFrame]:
    estimate = pd.DataFrame(
        [(name, each["value"], _interval(each)) for name, each in summary["estimate"].items()],
        columns=["metric", "value", "95% interval"],
    )
    classes = pd.DataFrame(
        [{"class": name, **rates} for name, rates in summary["per_class"].items()],
        columns=["class", "rows", "recall", "precision", "specificity"],
    )
    complete = leaderboard[leaderboard["status"] == "complete"]
    counts = ", ".join(f"{n} {status}" for status, n in summary["trials"].items() if n)
    top = complete.head(_TOP_ROWS).drop(columns=["status", "params", "reason"])
    when = "in the next period" if summary.get("period") else "on new rows"
    return {
        f"What to expect {when} (the positive class is {summary['positive']})": estimate,
        **{
            table.title: pd.DataFrame([map(str, row) for row in table.rows], columns=table.header)
            for table in known_and_new_tables(summary)
        },
        "By class": classes,
        f"Leaderboard (trials: {counts})": top,
    }


def _interval(score: Mapping[str, Any]) -> str:
    if score["value"] is None:
        return score["reason"]
    return f"{score['low']:.3f} to {score['high']:.3f}"


def _notes(summary: Mapping[str, Any]) -> list[str]:
    return [f"Note: {in_python(note)}" for note in summary["notes"]]
