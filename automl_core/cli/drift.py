"""`automl drift`."""

from pathlib import Path
from typing import Any

import click
import cloup

from automl_core.cli import options
from automl_core.cli.output import print_json, print_table, say

_DRIFTED = 3
_CLASSES_NAMED = 4
_SCORE_NAMES = {
    "flag_rate": "flag rate",
    "mean": "mean score",
    "p50": "median score",
    "p90": "90th percentile",
    "p99": "99th percentile",
}


@cloup.command(epilog="Example: automl drift runs/first march.csv")
@options.pipeline
@cloup.argument("data", type=options.FILE)
@options.output_format("table", "json")
@options.history
@options.sheet
@options.encoding
def drift(source: Path, data: Path, output_format: str, **choices: Any) -> None:
    """Say whether new rows are like the training rows. It needs no labels.

    It names the columns whose gaps, levels or values have moved, most harmful first, and says how
    the scores and the flag rate have moved. It exits 0 if the rows are alike, and 3 if not.
    """
    from automl_core.pipeline import Pipeline
    from automl_core.workflows.drift import drift_rows

    result = drift_rows(Pipeline.load(source), source, data, **choices)
    if output_format == "json":
        print_json(result)
    else:
        _print_result(result)
    if result["drifted"]:
        click.get_current_context().exit(_DRIFTED)


def _print_result(result: dict[str, Any]) -> None:
    columns, scores = result["columns"], result["scores"]
    verdict = "have drifted from" if result["drifted"] else "are like"
    say(f"These {result['rows']:,} rows {verdict} the training rows.")
    say(f"Columns that have moved: {len(columns):,} of {result['columns_checked']:,}.")
    if columns:
        say()
        rows = [
            [
                each["name"],
                each["harm"],
                each["size"],
                "; ".join(m["detail"] for m in each["moves"]),
            ]
            for each in columns
        ]
        print_table(["column", "harm", "size", "what moved"], rows)
    say()
    classes = scores["classes"]
    sought = " or ".join(classes) if len(classes) <= _CLASSES_NAMED else "a rarer class"
    say(f"A score is the probability of {sought}." + " The mean has moved." * scores["moved"])
    rows = [
        [name, *(None if value is None else f"{value:.3g}" for value in scores[key].values())]
        for key, name in _SCORE_NAMES.items()
    ]
    print_table(["", "training", "these rows"], rows)
    for note in result["notes"]:
        say(f"Note: {note}")
