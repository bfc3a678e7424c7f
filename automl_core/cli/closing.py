"""What a search, a resumed search and a retune print when they end."""

from typing import TYPE_CHECKING, Any

from automl_core.cli.leaderboard import print_leaderboard
from automl_core.cli.output import print_scores, print_titled, say
from automl_core.system.shell import quoted

if TYPE_CHECKING:
    from automl_core.report.facts import Facts

_TOP_ROWS = 8
_NAMES_SHOWN = 12


def print_closing(facts: Facts) -> None:
    from automl_core.report.estimate import known_and_new_tables
    from automl_core.runs.leaderboard import BLEND

    run, summary = facts.run, facts.summary
    when = "in the next period" if summary.get("period") else "on new rows"
    say(f"What to expect {when} (the positive class is {summary['positive']})")
    print_scores(summary)
    if tables := known_and_new_tables(summary):
        say()
        print_titled(tables)

    counts = ", ".join(f"{n} {status}" for status, n in summary["trials"].items() if n)
    say()
    say(f"Leaderboard (trials: {counts})")
    rows = [row for row in facts.leaderboard if row["status"] == "complete"]
    top = [row for place, row in enumerate(rows) if place < _TOP_ROWS or row["trial"] == BLEND]
    print_leaderboard(top, hidden=("status", "reason"))

    say()
    members = (f"{m['weight']:.0%} {m['sampler']}+{m['model']}" for m in summary["blend"])
    say(f"Pipeline: {', '.join(members)}")
    _print_record(summary)
    if encoding := summary.get("encoding"):
        advice = "" if encoding.startswith("utf") else " (if that is wrong, give --encoding)"
        say(f"Encoding: {encoding}{advice}")
    kinds = [column["kind"] for column in summary["columns"]]
    say(f"Columns: {', '.join(f'{kinds.count(kind)} {kind}' for kind in dict.fromkeys(kinds))}")
    for name, reason in list(summary["columns_left_out"].items())[:_NAMES_SHOWN]:
        say(f"Left out {name}: {reason}")
    for note in summary["notes"]:
        say(f"Note: {note}")
    if summary["not_reached"]:
        say(f"Not reached within the budget: {', '.join(summary['not_reached'])}")
    folder = quoted(run.folder)
    say()
    say(f"Report: {run.report_path}")
    say(f"Saved in {folder}. Next: automl predict {folder} NEW_ROWS.csv")


def _print_record(summary: dict[str, Any]) -> None:
    from automl_core.report.facts import time_text

    if (threshold := summary["threshold"]) is not None:
        say(f"Threshold: {threshold:.3g}, which flags {100 * summary['flag_rate']:.3g}% of rows")
    if period := summary["period"]:
        first, last, scored = (time_text(period[key]) for key in ("first", "last", "scored_from"))
        say(f"Period: {first} to {last}, scored from {scored}")
    say(f"Seed: {summary['seed']}. Data hash: {summary['data_hash'][:12]}")
