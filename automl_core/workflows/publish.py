"""Writing the outputs of a finished run."""

from dataclasses import replace

import joblib

from automl_core.components.registry import Registry
from automl_core.pipeline import Pipeline
from automl_core.prediction.promise import Promise
from automl_core.prediction.scores import scores_of
from automl_core.recipe.goal import Goal
from automl_core.report.facts import Facts
from automl_core.runs.equation import FILE_NAME, equation_text
from automl_core.runs.folder import Run
from automl_core.runs.leaderboard import Leaderboard, as_table
from automl_core.runs.outcome import Outcome, save_predictions
from automl_core.runs.summary import summarise
from automl_core.system.files import atomic_file, write_bytes, write_json
from automl_core.system.spreadsheet import csv_bytes


def publish(
    run: Run, registry: Registry, goal: Goal, outcome: Outcome, pipeline: Pipeline
) -> Facts:
    summary = summarise(run, goal, outcome, pipeline)
    promise = Promise.made(summary, run.task, pipeline.schema)
    scores = scores_of(outcome.predictions, pipeline.state.audited)
    pipeline = Pipeline(replace(pipeline.state, promise=promise, scores=scores))
    with atomic_file(run.pipeline_path) as file:
        joblib.dump(pipeline, file)
    pins = "".join(f"{name}=={version}\n" for name, version in pipeline.state.libraries.items())
    write_bytes(run.folder / "requirements.txt", pins.encode())
    if equation := equation_text(run, pipeline):
        write_bytes(run.folder / FILE_NAME, equation.encode(errors="replace"))
    save_predictions(run, outcome.predictions)
    write_json(run.summary_path, summary)
    run.wrote(run.summary_path, run.folder / "predictions.npz")
    rows = Leaderboard(run, registry).rows()
    write_bytes(run.folder / "leaderboard.csv", csv_bytes(as_table(rows)))
    return Facts(run, goal, rows)
