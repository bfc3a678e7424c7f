"""The sections about the search: leaderboards, samplers against models, time, and failures."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from automl_core.components.scoring import score
from automl_core.report.facts import Facts, metric_title, time_text
from automl_core.report.parts import Chart, Heatmap, Section, Series, Table
from automl_core.runs.leaderboard import Row
from automl_core.runs.summary import shown_time
from automl_core.trials.record import Record

_MOST_TRIALS = 300
_MOST_CLASSES = 20
_NUMBERS_SHOWN = 8


def leaderboard_section(facts: Facts) -> Section:
    complete = [row for row in facts.leaderboard if row["status"] == "complete"]
    by_number = {row["trial"]: row for row in complete}
    metrics = list(facts.goal.metrics)

    def board(name: str, title: str, rows: Sequence[Row], caption: str = "") -> Table:
        keys = ["trial", "sampler", "model", "features", *metrics, "seconds"]
        return Table(
            name=name,
            title=title,
            header=[
                "Trial",
                "Sampler",
                "Model",
                "Features",
                *map(metric_title, metrics),
                "Seconds",
                "Settings",
            ],
            rows=[[*(row[key] for key in keys), _settings(row)] for row in rows],
            sortable=True,
            caption=caption,
        )

    tables = [
        board(
            f"leaderboard-by-{field}",
            f"The best trial of each {field}",
            [by_number[record.trial] for record in facts.best_of_each(field)],
        )
        for field in ("model", "sampler")
    ]
    cut = f"The best {_MOST_TRIALS}. leaderboard.csv has all." * (len(complete) > _MOST_TRIALS)
    tables.insert(0, board("leaderboard", "Complete trials", complete[:_MOST_TRIALS], cut))
    text = [
        "A trial is a sampler, which rebalances the training rows, with a model and its settings. "
        f"Trials are ranked by {metric_title(facts.goal.lead.name)}; click a heading to sort. The "
        "best of many trials is partly lucky, so it can outscore the estimate at the top."
    ]
    if missed := facts.summary["not_reached"]:
        text.append(f"Not reached within the budget: {', '.join(missed)}.")
    return Section(name="leaderboards", title="Leaderboards", text=text, parts=tables, folded=True)


def _settings(row: Row) -> str:
    settings = (
        f"{name.removeprefix('model.')}={f'{value:.3g}' if isinstance(value, float) else value}"
        for name, value in row["params"].items()
    )
    return "; ".join(filter(None, [row["reason"], ", ".join(settings)]))


def samplers_section(facts: Facts) -> Section:
    lead, best = facts.goal.lead, facts.best_of_each("sampler")
    samplers = [record.sampler for record in best]
    models = [record.model for record in facts.best_of_each("model")]
    pairs = facts.best_of_each("sampler", "model")
    scores = {(record.sampler, record.model): record.scores.get(lead.name) for record in pairs}
    values = [[scores.get((sampler, model)) for model in models] for sampler in samplers]
    grid = Heatmap(
        name="sampler-by-model",
        title=f"The best {metric_title(lead.name)} of each sampler with each model",
        row_title="Sampler",
        column_title="Model",
        rows=samplers,
        columns=models,
        values=values,
        shades=_by_rank(values, lead.sign),
        caption="Darker is better. A dash is a pair with no score: search --grid tries them all.",
    )
    classes = facts.classes(_MOST_CLASSES)
    values = [[record.recalls[code] for code in classes] for record in best]
    recalls = Heatmap(
        name="recall-by-sampler",
        title="Recall of each class, by sampler",
        row_title="Sampler",
        column_title="Class",
        rows=[f"{record.sampler} (with {record.model})" for record in best],
        columns=[facts.class_names[code] for code in classes],
        values=values,
        shades=np.array(values, dtype=float),
        caption="Each sampler's best trial, with its own tuned decision rule.",
    )
    return Section(name="samplers", title="Samplers and models", parts=[grid, recalls], folded=True)


def _by_rank(values: Sequence[Sequence[float | None]], sign: int) -> np.ndarray:
    """Shades by rank, so that one poor pair does not make all the others look alike."""
    merits = sign * np.array(values, dtype=float)
    known = np.sort(merits[np.isfinite(merits)])
    ranks = np.searchsorted(known, merits) + 1
    return np.where(np.isfinite(merits), 0.1 + 0.9 * ranks / max(1, len(known)), np.nan)


def time_section(facts: Facts) -> Section | None:
    lead = facts.goal.lead
    timeline = sorted(
        (record.finished_at, record.scores[lead.name])
        for record in facts.ranked
        if lead.name in record.scores
    )
    if len(timeline) < 2:
        return None
    seconds, scores = np.array(timeline).T
    best = lead.sign * np.maximum.accumulate(lead.sign * scores)
    steps = Series("best so far", seconds.repeat(2)[1:], best.repeat(2)[:-1], "lead")
    chart = Chart(
        name="search-time",
        title="Score over search time",
        x_title="Seconds",
        y_title=metric_title(lead.name),
        series=[Series("trial", seconds, scores, "dots"), steps],
        caption="If the line still rises at the end, more time may help: automl resume RUN",
    )
    return Section(name="time", title="The search over time", parts=[chart], folded=True)


def periods_section(facts: Facts) -> Section | None:
    held, metrics, order = facts.run.held, facts.goal.metrics, facts.run.settings.order
    if not held.ordered:
        return None
    block = held.block[held.scored]
    periods = np.unique(block).tolist()
    scores = [score(metrics.values(), facts.predictions.take(block == b)).values for b in periods]
    # The earliest period only trains, and has the block number -1.
    numbers, sizes = [b + 2 for b in periods], np.bincount(block, held.multiplicity[held.scored])
    lines = {name: np.array([each.get(name) for each in scores], dtype=float) for name in metrics}

    def span(period: int) -> list[str | None]:
        task = facts.run.task
        if task.time is None:  # A run of format 1 kept only the order of its times.
            return [None, None]
        times = task.time[held.row[held.block == period]]
        return [time_text(shown_time(task, time)) for time in (times.min(), times.max())]

    chart = Chart(
        name="by-period",
        title="Score by period",
        x_title=f"Period of “{order}”, oldest first" if order else "Period, oldest first",
        y_title="Score",
        series=[
            Series(metric_title(name), numbers, values, "joined") for name, values in lines.items()
        ],
        caption="Each period is scored by what was fitted on those before it, so the first two "
        "have no score. A fall suggests that the pattern drifts.",
    )
    table = Table(
        name="periods",
        title="The scores of each period",
        header=["Period", "From", "To", "Rows", *map(metric_title, metrics)],
        rows=[
            [number, *span(period), round(sizes[period]), *map(each.get, metrics)]
            for number, period, each in zip(numbers, periods, scores, strict=True)
        ],
    )
    return Section(name="over-time", title="Period by period", parts=[chart, table])


def failures_section(facts: Facts) -> Section:
    groups: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    for _, record in sorted(facts.run.records.items()):
        if not record.complete:
            groups[record.status, record.sampler, record.model, record.reason].append(record)
    rows = [[*key, _numbers(records)] for key, records in sorted(groups.items())]
    table = Table(
        name="failed-trials",
        title="Trials with no score",
        header=["Status", "Sampler", "Model", "Reason", "Trials"],
        rows=rows[:_MOST_TRIALS],
        sortable=True,
    )
    counts = facts.summary["trials"]
    text = f"Failed: {counts['failed']}. Skipped: {counts['skipped']}. None is in the pipeline."
    return Section(
        name="failures",
        title="Failed trials",
        text=[text if rows else "No trial failed or was skipped."],
        parts=[table] if rows else [],
        folded=True,
    )


def _numbers(records: Sequence[Record]) -> str:
    shown = ", ".join(str(record.trial) for record in records[:_NUMBERS_SHOWN])
    return shown + f" and {len(records) - _NUMBERS_SHOWN} more" * (len(records) > _NUMBERS_SHOWN)
