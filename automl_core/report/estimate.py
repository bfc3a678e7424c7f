"""The first sections: what to expect on new rows, overall and class by class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from automl_core.components.registry import DISTRIBUTION
from automl_core.report.charts import confusion_heatmap
from automl_core.report.facts import Facts, metric_title, time_text
from automl_core.report.parts import Interval, Section, Table

_MOST_CLASSES = 40
_MEANINGS = {
    "gmean": "The geometric mean of the classes' recalls. Missing any one class makes it 0.",
    "f1": "A balance of precision and recall for {classes}. 1 is perfect.",
    "auc": "How often a row of {classes} outranks another row. Guessing gives 0.5.",
    "map": "Precision for {classes}, averaged over thresholds. Guessing gives {chance:.3f}.",
    "accuracy": "The share of all rows that are classified correctly.",
    "balanced_accuracy": "The mean of the classes' recalls.",
    "kappa": "Agreement with the true grade, where a far miss counts for more. Guessing gives 0.",
    "mcc": "The correlation of predictions with the truth. Guessing gives 0.",
    "precision": "The share of rows flagged as {classes} that really are.",
    "recall": "The share of rows of {classes} that are found.",
    "specificity": "The share of rows outside {classes} that are not flagged.",
    "positive_recall": "The share of rows of {positive} that are found.",
    "positive_precision": "The share of rows flagged as {positive} that really are.",
    "flag_rate": "The share of all rows that are flagged as {positive}.",
    "cost": "The mean cost of a row, by the given costs.",
}
_AIMS = {
    "min_precision": "to find the most rows of {positive} at a precision of at least {value:.4g}",
    "min_recall": "to be most precise about {positive} at a recall of at least {value:.4g}",
    "max_flag_rate": "to find the most rows of {positive} while flagging up to {value:.2%} of all",
    "costs": "for the least expected cost",
}


def estimate_section(facts: Facts) -> Section:
    summary, shares = facts.summary, facts.run.held.shares
    binary, positive = len(shares) == 2, f"“{facts.positive}”"
    words = {
        "positive": positive,
        "classes": positive if binary else "each class",
        "chance": shares[facts.goal.positive] if binary else 1 / len(shares),
    }
    rows = []
    for name in dict.fromkeys([summary["lead_metric"], *summary["estimate"]]):
        score, spec = summary["estimate"][name], facts.goal.reported[name].spec
        meaning = _MEANINGS[name].format(**words) if name in _MEANINGS else spec.summary
        meaning += "" if spec.maximize else " Lower is better."
        numbers = [score[key] for key in ("value", "low", "high")]
        rows.append([metric_title(name), *numbers, score.get("reason", meaning)])
    table = Table(
        name="estimate",
        title="Scores, with 95% intervals",
        header=["Metric", "Value", "Low", "High", "What it means"],
        rows=rows,
        caption=_how_measured(facts),
    )
    notes = [f"Note: {note}" for note in summary["notes"]]
    return Section(
        name="expect",
        title=f"What to expect {'in the next period' if facts.run.task.ordered else 'on new rows'}",
        headline=_in_plain_words(facts),
        text=[f"It is tuned {_aim(facts)}.{_flags(facts)}", *notes],
        parts=[table, *known_and_new_tables(summary)],
    )


def known_and_new_tables(summary: Mapping[str, Any]) -> list[Table]:
    """One table where an identifier's rows share their labels, and otherwise none."""
    if not (split := summary.get("known_and_new")):
        return []
    parts = {kind: split[kind]["estimate"] or {} for kind in ("known", "new")}
    metrics = dict.fromkeys(name for estimate in parts.values() for name in estimate)
    table = Table(
        name="known-and-new",
        title=f"Rows with the same {split['column']} share labels, so it matters whether training "
        "had it",
        header=["metric", *(f"{kind} ({split[kind]['rows']:,} rows)" for kind in parts)],
        rows=[
            [name, *(Interval.of(each.get(name)) or "too few rows" for each in parts.values())]
            for name in metrics
        ],
    )
    return [table]


def _in_plain_words(facts: Facts) -> str:
    rates, name = {k: v["value"] for k, v in facts.cases.rates().items()}, f"“{facts.positive}”"
    if rates["recall"] is None:
        return f"No row of {name} could be held out, so there is no telling how many are found."
    share = 100 * facts.run.held.shares[facts.goal.positives].sum()
    weight, will = (
        facts.run.settings.weight,
        "are expected to be" if facts.run.task.ordered else "are",
    )
    found = f"Weighted by “{weight}”, " if weight else ""
    found += f"{share:.3g}% of the rows {will} {name}. "
    found += f"The pipeline finds {rates['recall']:.0%} of them"
    if rates["precision"] is None:
        return f"{found}: it never predicts this class."
    text = (
        f"{found}. When it flags a row as such, it is right {rates['precision']:.0%} of the time."
    )
    if len(facts.class_names) == 2:
        return text
    recalls = {k: v["recall"] for k, v in facts.summary["per_class"].items() if v["rows"]}
    hardest = min(recalls, key=recalls.__getitem__)
    return f"{text} The hardest class is “{hardest}”, of which it finds {recalls[hardest]:.0%}."


def _aim(facts: Facts) -> str:
    objective = facts.goal.objective
    if objective.miss_cost is not None:
        miss = (
            f"its “{objective.miss_cost}”"
            if isinstance(objective.miss_cost, str)
            else f"{objective.miss_cost:,.6g}"
        )
        cap = f", flagging up to {objective.max_flag_rate:.2%} of all" if objective.aims else ""
        costs = f"a review costs {objective.review_cost:,.6g} and a missed row {miss}"
        return f"for the least expected cost, where {costs}{cap}"
    if not objective.aims:
        return f"for {metric_title(facts.goal.tuned.name)}"
    aim = objective.aims[0]
    return _AIMS[aim].format(positive=f"“{facts.positive}”", value=getattr(objective, aim))


def _flags(facts: Facts) -> str:
    """Summaries of format 1 have neither figure."""
    threshold, rate = (facts.summary.get(key) for key in ("threshold", "flag_rate"))
    if rate is None:
        return ""
    above = "" if threshold is None else f": those with a probability above {threshold:.3g}"
    if (least_loss := facts.summary.get("least_loss")) is not None:
        above = f": those whose probability times that amount is above {least_loss:,.4g}"
    return f" It flags {100 * rate:.3g}% of rows as “{facts.positive}”{above}."


def _how_measured(facts: Facts) -> str:
    settings, repeats = facts.run.settings, len(facts.run.task.fold)
    text = f"From {facts.summary['folds']}-fold cross-validation"
    text += ", in the folds that you gave" if settings.given_folds or settings.fold_column else ""
    text += f", repeated {repeats} times" if repeats > 1 else ""
    text += ": each row is scored by models, a blend and a rule that were fitted without it"
    text += f", or any row with the same “{settings.group}”" if settings.group else ""
    text += f", on rows earlier by “{settings.order}”." if settings.order else "."
    if period := facts.summary.get("period"):
        text += f" The scored rows are those from {time_text(period['scored_from'])} to "
        text += f"{time_text(period['last'])}, weighted to the class shares expected next."
    text += f" Rows are weighted by “{settings.weight}”." if settings.weight else ""
    return f"{text} The scores hold for new rows as far as those resemble these."


def _rate(rates: Mapping[str, Any], key: str) -> Interval | float | None:
    ends = rates.get("intervals", {}).get(key)
    return Interval(rates[key], *ends) if ends else rates[key]


def classes_section(facts: Facts) -> Section:
    keys = ("rows", "recall", "specificity", "precision", "gmean")
    rates = Table(
        name="per-class",
        title="Each class against the rest",
        header=["Class", "Rows", "Recall", "Specificity", "Precision", "G-mean"],
        rows=[[k, *(_rate(v, key) for key in keys)] for k, v in facts.summary["per_class"].items()],
        sortable=True,
        caption="Recall: the share of the class that is found. Specificity: the share of other "
        "rows that are not mistaken for it. Precision: the share of its predictions that are "
        "right. G-mean: the geometric mean of recall and specificity.",
    )
    names = list(facts.summary["per_class"])
    shown = [names.index(facts.class_names[code]) for code in facts.classes(_MOST_CLASSES)]
    confusion = confusion_heatmap(np.array(facts.summary["confusion"]), names, shown)
    return Section(name="classes", title="Class by class", parts=[rates, confusion])


def record_section(facts: Facts) -> Section:
    """What a paper must state for the run to be repeated."""
    summary = facts.summary
    members = (f"{m['weight']:.0%} {m['sampler']}+{m['model']}" for m in summary["blend"])
    period, threshold = summary.get("period"), summary.get("threshold")
    entries = {
        "Members": ", ".join(members),
        "Threshold": None if threshold is None else f"{threshold:.6g}",
        "Period": period and f"{time_text(period['first'])} to {time_text(period['last'])}",
        "Gap": period and period["gap"],
        "Seed": facts.run.settings.random_state,
        "Data hash": summary["data_hash"],
        "Release": summary["libraries"].get(DISTRIBUTION),
    }
    rows = [[name, str(value)] for name, value in entries.items() if value is not None]
    table = Table(name="run", title="This run", header=["Item", "Value"], rows=rows)
    return Section(name="record", title="For the record", parts=[table])
