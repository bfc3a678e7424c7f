"""The sections about the table: its columns, its class counts and its doubtful labels."""

import numpy as np

from automl_core.report.facts import Facts
from automl_core.report.importance import Importances
from automl_core.report.parts import Interval, Part, Ranges, Section, Table
from automl_core.validation.sample import Z

_BARS = 15
_MOST_CLASSES = 20
_SURE = 0.8
_DISPUTES_LISTED = 50


def importance_section(importances: Importances | None) -> Section:
    title = "Column importances"
    if importances is None:
        text = "Left out to save time. To add them to this page, run: automl report RUN"
        return Section(name="importance", title=title, text=[text])
    order = np.argsort(-importances.rise, kind="stable")
    names = [importances.columns[column] for column in order]
    rise, error = importances.rise[order].tolist(), importances.error[order].tolist()
    text = (
        f"How much worse the pipeline gets when a column is shuffled, on {importances.rows:,} "
        "held-out rows with every class counting equally. Columns that say the same thing share "
        "their importance, and none of this shows a cause."
    )
    bars = Ranges(
        name="importance-bars",
        title="The columns that it relies on most",
        x_title="Rise in log loss (95% interval)",
        labels=names[:_BARS],
        figures=[Interval(r, r - Z * e, r + Z * e) for r, e in zip(rise, error, strict=True)][
            :_BARS
        ],
    )
    table = Table(
        name="importances",
        title="All columns",
        header=["Column", "Rise in log loss", "Standard error"],
        rows=list(zip(names, rise, error, strict=True)),
        sortable=True,
    )
    return Section(name="importance", title=title, text=[text], parts=[bars, table])


def sampling_section(facts: Facts) -> Section:
    task, classes = facts.run.task, facts.classes(_MOST_CLASSES)
    fold = task.training_sets[-1]
    weight = None if task.weight is None else task.weight[fold]
    trained_on = "The last fit" if task.ordered else "One fold"
    totals = {
        "The whole table": task.class_counts,
        f"{trained_on}, before sampling": np.bincount(task.y[fold], weight, task.n_classes),
    }
    for record in facts.best_of_each("sampler"):
        thinned = f" (from {record.rows:,} of its rows)" * (record.rows < 0.99 * len(fold))
        if record.sampled:
            totals[f"Sampler {record.sampler}{thinned}"] = np.array(record.sampled)
    table = Table(
        name="class-counts",
        title="Rows of each class",
        header=["Training rows", *(facts.class_names[code] for code in classes)],
        rows=[[name, *map(round, counts[classes].tolist())] for name, counts in totals.items()],
        caption="What reached the model in each sampler's best trial: the total weight where rows "
        "are weighted, and the last sample where there are many. Held-out rows are never sampled.",
    )
    return Section(name="sampling", title="Before and after sampling", parts=[table], folded=True)


def columns_section(facts: Facts) -> Section:
    columns = facts.summary["columns"]
    table = Table(
        name="columns",
        title=f"{len(facts.summary['columns_used']):,} of {len(columns):,} columns are used",
        header=["Column", "Read as", "Details"],
        rows=[[column["name"], column["kind"], column["reason"]] for column in columns],
        sortable=True,
    )
    return Section(name="reading", title="How columns were read", parts=[table], folded=True)


def disputes_section(facts: Facts) -> Section:
    """Rows are named by number alone, since even a label is a cell of its row."""
    task, held = facts.run.task, facts.run.held
    rows, repeat_of = np.unique(held.row[held.scored], return_inverse=True)
    sums = [np.bincount(repeat_of, column) for column in facts.predictions.proba.T]
    proba, y = np.column_stack(sums) / np.bincount(repeat_of)[:, None], task.y[rows]
    # By its probability alone the common class would dispute every rare row that is hard to spot.
    balanced = proba / held.shares
    sureness = np.minimum(proba, balanced / balanced.sum(axis=1, keepdims=True))
    sureness[np.arange(len(y)), y] = 0
    disputed = np.flatnonzero(sureness.max(axis=1) >= _SURE)
    own = proba[np.arange(len(y)), y]
    text = (
        f"Disputed: {len(disputed):,} of {len(rows):,} held-out rows. A label is disputed when "
        f"the model gives another class at least {_SURE:.0%}, and still would if all classes were "
        "equally common. Such a row may be mislabelled, or only unusual."
    )
    counts, sizes = (np.bincount(each, minlength=task.n_classes) for each in (y[disputed], y))
    listed = disputed[np.argsort(own[disputed], kind="stable")][:_DISPUTES_LISTED]
    # As text, because a row number takes no thousands separator.
    numbers = map(str, task.source_row[rows[listed]] + 1)
    parts: list[Part] = [
        Table(
            name="disputes-by-class",
            title="By label",
            header=["Label", "Rows", "Disputed"],
            rows=list(zip(task.class_names, sizes.tolist(), counts.tolist(), strict=True)),
        ),
        Table(
            name="disputed-rows",
            title=f"The {len(listed)} most disputed",
            header=["Row", "Probability of its label"],
            rows=list(zip(numbers, own[listed].tolist(), strict=True)),
            caption="Row 1 is the first row of data, below the header. For the columns "
            "responsible: automl audit RUN --unmarked",
        ),
    ]
    shown = parts if len(disputed) else []
    return Section(name="disputes", title="Disputed labels", text=[text], parts=shown)
