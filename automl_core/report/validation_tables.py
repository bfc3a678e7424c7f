"""An evaluation's result as tables, which the terminal and the validation page both show."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from automl_core.recipe.goal import RATES
from automl_core.report.facts import RATE_TITLES, metric_title
from automl_core.report.parts import Interval, Table

Result = Mapping[str, Any]

_CALIBRATION = {
    "slope": ("Slope", 1, "Under 1, the probabilities are too extreme. Over 1, too cautious."),
    "intercept": ("Intercept", 0, "Under 0, they are too high on the whole. Over 0, too low."),
    "observed_to_expected": ("Observed / expected", 1, "Rows of the class, over those predicted."),
}


def every_table(result: Result) -> Iterator[Table]:
    yield from (scores(result), *decisions(result), calibration(result), *grades(result))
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
    figures = [(title, result["estimate"][name], name) for name, title in _metrics(result).items()]
    return _beside_promise(result, figures, name="scores", title=title)


def _metrics(result: Result) -> dict[str, str]:
    """By name, their titles. Not those that the decisions show, unless no other was asked for."""
    shown_later = _promised_as(result).values()
    names = [name for name in result["estimate"] if name not in shown_later] or result["estimate"]
    return {name: _title(result, name) for name in names}


def _title(result: Result, metric: str) -> str:
    over_classes = len(result["per_class"]) > 2 and metric in RATES
    return "mean " * over_classes + metric_title(metric)


def _promised_as(result: Result) -> dict[str, str]:
    """The metrics that are rates of the positive class. With more classes, `recall` is a mean."""
    if len(result["per_class"]) == 2:
        return {name: name for name in RATES}
    return {"recall": "positive_recall", "precision": "positive_precision"}


def _beside_promise(result: Result, figures: Sequence[tuple[str, Any, str]], **head: Any) -> Table:
    """Each of `figures` is a title, a figure, and the name of the promised one."""
    header = ["Figure", "These rows (95% interval)"]
    rows: list[list[Any]] = [[title, Interval.of(figure)] for title, figure, _ in figures]
    if promised := result["promised"]:
        weighted = f", weighted by {promised['weighted_by']}" if promised["weighted_by"] else ""
        header.append(f"The search promised{weighted}")
        for row, (*_, name) in zip(rows, figures, strict=True):
            row.append(Interval.of(promised["estimate"].get(name)))
    return Table(header=header, rows=rows, **head)


def decisions(result: Result) -> Iterator[Table]:
    names, title = _promised_as(result), f"Decisions on {result['positive']}"
    figures = [
        (RATE_TITLES[key], each, names.get(key, "")) for key, each in result["rates"].items()
    ]
    title += f" ({result['positive_rows']:,} rows)"
    yield _beside_promise(result, figures, name="rates", title=title)
    if len(result["per_class"]) > 2:
        yield Table(
            name="per-class",
            title="Decisions on each class against the rest",
            header=["Class", "Rows", *RATE_TITLES.values()],
            rows=[
                [name, each["rows"], *map(Interval.of, each["rates"].values())]
                for name, each in result["per_class"].items()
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
        classes = {**result["per_class"], result["positive"]: result}
        rows = [[name, *map(Interval.of, c["calibration"].values())] for name, c in classes.items()]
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
                    _title(result, metric),
                    Interval.of(rival["estimate"][metric]),
                    Interval.of(less, True),
                ]
                for metric, less in rival["difference"].items()
            ],
        )


def grades(result: Result) -> Iterator[Table]:
    if result["grades"]:
        yield from _by_group(
            result["grades"],
            {name: metric_title(name) for name in ("auc", "map")},
            "grades",
            "by grade or worse",
        )


def subgroups(result: Result) -> Iterator[Table]:
    for place, (column, groups) in enumerate(result["by"].items(), start=1):
        yield from _by_group(groups, _metrics(result), f"by-{place}", f"by {column}")


def _by_group(groups: Result, metrics: Mapping[str, str], stem: str, by: str) -> Iterator[Table]:
    """Three tables, as one would be too wide to read."""

    def table(name: str, title: str, key: str, titles: Mapping[str, str], *counts: str) -> Table:
        rows = [
            [
                group,
                *(each[count] for count in counts),
                *(Interval.of(each[key][k]) for k in titles),
            ]
            for group, each in groups.items()
        ]
        header = [
            "Group",
            *(count.replace("_", " ").capitalize() for count in counts),
            *titles.values(),
        ]
        return Table(name=f"{stem}-{name}", title=f"{title} {by}", header=header, rows=rows)

    yield table("scores", "Scores", "estimate", metrics, "rows", "positive_rows")
    yield table("decisions", "Decisions", "rates", RATE_TITLES)
    yield table(
        "calibration", "Calibration", "calibration", {k: v[0] for k, v in _CALIBRATION.items()}
    )
