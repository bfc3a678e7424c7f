"""A comparison's result as tables, and as the page that `compare --out` writes."""

from collections.abc import Mapping
from typing import Any

from automl_core.report.facts import metric_title
from automl_core.report.parts import Page, PValue, RankDiagram, Section, Table
from automl_core.validation.ranks import LEVEL, tied_spans

Result = Mapping[str, Any]


def comparison_page(result: Result) -> Page:
    ranks, difference = result["mean_ranks"], result["critical_difference"]
    diagram = RankDiagram(
        name="critical-difference",
        title="Mean ranks: 1 is best",
        labels=list(ranks),
        ranks=list(ranks.values()),
        ties=tied_spans(list(ranks.values()), difference),
        critical_difference=difference,
        caption=f"A bar joins those that Nemenyi's test cannot tell apart at {LEVEL:.0%}. The "
        "tests of pairs below use the sizes of differences too, so they may tell more apart.",
    )
    notes = [f"Note: {note}" for note in result["notes"]]
    return Page(
        title=f"{result['by'].capitalize()}s compared by {metric_title(result['metric'])}",
        subtitle=f"Tables: {len(result['scores']):,} · {result['by'].capitalize()}s: {len(ranks)}",
        sections=[
            Section(
                name="ranks", title="Ranks", headline=verdict(result), text=notes, parts=[diagram]
            ),
            Section(name="tables", title="Table by table", parts=[scores_table(result)]),
            Section(name="tests", title="Pair by pair", parts=[pairs_table(result)]),
        ],
    )


def verdict(result: Result) -> str:
    best = min(result["mean_ranks"].values())
    leaders = " and ".join(name for name, rank in result["mean_ranks"].items() if rank == best)
    text = f"The best mean rank is {best:.2f}: {leaders}."
    if (test := result["friedman"]) is None:
        return text
    found = "differ" if test["p_value"] < LEVEL else "could be equally good"
    figures = f"statistic {test['statistic']:.2f}, p = {PValue(test['p_value'])!s}"
    return f"{text} By Friedman's test ({figures}), the {result['by']}s {found}."


def scores_table(result: Result) -> Table:
    ranks = result["mean_ranks"]
    rows = [[table, *scores.values()] for table, scores in result["scores"].items()]
    return Table(
        name="scores",
        title=f"The best {metric_title(result['metric'])} of each {result['by']}",
        header=["Table", *ranks],
        rows=[*rows, ["Mean rank", *ranks.values()]],
        caption=f"Cross-validated. {'Higher' if result['maximize'] else 'Lower'} is better.",
    )


def pairs_table(result: Result) -> Table:
    keys = ("first", "second", "mean_difference", "wins", "ties", "losses")
    return Table(
        name="pairs",
        title="Wilcoxon's signed-rank tests, with Holm's correction",
        header=["First", "Second", "Mean difference", "Wins", "Ties", "Losses", "p", "p (Holm)"],
        rows=[
            [*(pair[key] for key in keys), PValue(pair["p_value"]), PValue(pair["p_holm"])]
            for pair in result["pairs"]
        ],
        sortable=True,
        caption="Differences, wins and losses are the first's. The tests are two-sided.",
    )
