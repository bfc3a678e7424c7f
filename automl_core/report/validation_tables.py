"""An evaluation's result as tables, which the terminal and the validation page both show."""

from collections.abc import Iterator, Mapping
from typing import Any

from automl_core.report.facts import metric_title
from automl_core.report.parts import Interval, Table

Result = Mapping[str, Any]

_CALIBRATION = {
    "slope": ("Slope", 1, "Under 1, the probabilities are too extreme. Over 1, too cautious."),
    "intercept": ("Intercept", 0, "Under 0, they are too high on the whole. Over 0, too low."),
    "observed_to_expected": ("Observed / expected", 1, "Rows of the class, over those predicted."),
}
_RATES = {
    "prevalence": "Prevalence",
    "recall": "Sensitivity (recall)",
    "specificity": "Specificity",
    "precision": "PPV (precision)",
    "negative_predictive_value": "NPV",
}


def every_table(result: Result) -> Iterator[Table]:
    yield from (scores(result), classes(result), calibration(result))
    yield from comparisons(result)
    yield from subgroups(result)


def weighting(result: Result) -> str:
    """Empty unless these rows, or the search's, are weighted."""
    if result["weighted_by"]:
        return f", weighted by {result['weighted_by']}"
    return ", unweighted" if (result["promised"] or {}).get("weighted_by") else ""


def scores(result: Result) -> Table:
    title = f"Scores on {result['rows']:,} rows{weighting(result)}"
    title += f" (the positive class is {result['positive']})"
    titles = {name: metric_title(name) for name in result["estimate"]}
    return _beside_promise(result, "estimate", titles, name="scores", title=title)


def _beside_promise(result: Result, key: str, titles: Mapping[str, str], **head: Any) -> Table:
    header = ["Figure", "These rows (95% interval)"]
    rows: list[list[Any]] = [[title, Interval.of(result[key][k])] for k, title in titles.items()]
    if promised := result["promised"]:
        weighted = f", weighted by {promised['weighted_by']}" if promised["weighted_by"] else ""
        header.append(f"The search promised{weighted}")
        for row, name in zip(rows, titles, strict=True):
            row.append(Interval.of(promised["estimate"].get(name)))
    return Table(header=header, rows=rows, **head)


def classes(result: Result) -> Table:
    of_class = result["per_class"]
    if len(of_class) == 2:  # The other class's rates are the same, in another order.
        title = f"Decisions on {result['positive']} ({result['positive_rows']:,} rows)"
        return _beside_promise(result, "rates", _RATES, name="rates", title=title)
    return Table(
        name="rates",
        title="Decisions on each class against the rest",
        header=["Class", "Rows", *_RATES.values()],
        rows=[
            [name, each["rows"], *(Interval.of(each["rates"][key]) for key in _RATES)]
            for name, each in of_class.items()
        ],
    )


def calibration(result: Result) -> Table:
    caption = " ".join(f"{title}: {meaning}" for title, _, meaning in _CALIBRATION.values())
    if len(result["per_class"]) == 2:
        header = ["Figure", "Value (95% interval)", "Ideal"]
        rows = [
            [title, Interval.of(result["calibration"][key]), ideal]
            for key, (title, ideal, _) in _CALIBRATION.items()
        ]
    else:
        header = [
            "Class",
            *(f"{title} (ideally {best})" for title, best, _ in _CALIBRATION.values()),
        ]
        rows = [
            [name, *(Interval.of(each["calibration"][key]) for key in _CALIBRATION)]
            for name, each in result["per_class"].items()
        ]
    return Table(
        name="calibration-figures", title="Calibration", header=header, rows=rows, caption=caption
    )


def comparisons(result: Result) -> Iterator[Table]:
    for place, (name, rival) in enumerate(result["against"].items(), start=1):
        of_class = f", for {result['positive']}" if rival["kind"] == "column" else ""
        yield Table(
            name=f"against-{place}",
            title=f"Against {name}{of_class}, on {rival['rows']:,} rows",
            header=["Metric", "Its score", "This pipeline's difference"],
            rows=[
                [
                    metric_title(metric),
                    Interval.of(rival["estimate"][metric]),
                    Interval.of(less, True),
                ]
                for metric, less in rival["difference"].items()
            ],
        )


def subgroups(result: Result) -> Iterator[Table]:
    """Two tables a column, as one would be too wide to read."""
    rates = ("recall", "specificity", "precision")
    for place, (column, groups) in enumerate(result["by"].items(), start=1):
        yield Table(
            name=f"by-{place}-scores",
            title=f"Scores by {column}",
            header=["Group", "Rows", "Positive", *map(metric_title, result["estimate"])],
            rows=[
                [
                    name,
                    each["rows"],
                    each["positive_rows"],
                    *map(Interval.of, each["estimate"].values()),
                ]
                for name, each in groups.items()
            ],
        )
        yield Table(
            name=f"by-{place}-decisions",
            title=f"Decisions and calibration for {result['positive']}, by {column}",
            header=[
                "Group",
                *(_RATES[key] for key in rates),
                *(c[0] for c in _CALIBRATION.values()),
            ],
            rows=[
                [
                    name,
                    *(Interval.of(each["rates"][key]) for key in rates),
                    *(Interval.of(each["calibration"][key]) for key in _CALIBRATION),
                ]
                for name, each in groups.items()
            ],
        )
