"""Writing a distilled run as one ONNX graph, once the graph has agreed with the pipeline."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from automl_core.distilling.portable.drawing import OUTPUTS, PRODUCER, Drawing, draw_pipeline
from automl_core.errors import InputError, SearchError
from automl_core.interfaces.coded import Coded
from automl_core.pipeline import Pipeline
from automl_core.prediction.single import SingleModel
from automl_core.runs.folder import Run
from automl_core.system.files import write_bytes
from automl_core.system.shell import quoted
from automl_core.table.columns import Text
from automl_core.table.names import listed

TOLERANCE = 1e-4
_CELLS_CHECKED = 5_000_000  # A larger table is checked on evenly spaced rows.
_BATCH_ROWS = 10_000
_TYPES = {"O": "string", "f": "float32", "d": "double"}  # By NumPy's letter for each.


@dataclass(frozen=True)
class Exported:
    """`inputs` has each one's type. On so many `rows`, probabilities differed by `difference`."""

    inputs: dict[str, str]
    rows: int
    difference: float


def export(run: Run, out: Path) -> Exported:
    pipeline = Pipeline.load(run.folder)
    _refuse_what_no_graph_holds(run, pipeline)
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise InputError('Exporting needs ONNX. Install it: pip install "imbalanced-automl[onnx]"')
    if out.exists() and not _is_earlier_export(out):
        raise InputError(f"{out} exists and holds something else. Give --out a new name.")
    table = run.read_table()
    native = pipeline.schema.encode(table)
    drawing = draw_pipeline(pipeline, table, native)
    content = drawing.model.SerializeToString()
    exported = _check(content, drawing, pipeline, table, pipeline.schema.coded(table, native))
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(out.resolve(), content)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    return exported


def _refuse_what_no_graph_holds(run: Run, pipeline: Pipeline) -> None:
    member, schema = pipeline.state.members[0], pipeline.schema
    instead = "Its student works in Python."
    if pipeline.state.recall is not None:
        raise InputError(
            f"A graph cannot hold the history of {listed(list(run.settings.entity))}. {instead}"
        )
    single = None if run.manifest.teacher is None else SingleModel.of(pipeline.state)
    reads_words = single and any(not hasattr(step.maker, "draw") for step in single.steps)
    texts = [c.name for c in schema.columns if isinstance(c, Text) or (c.worded and reads_words)]
    if texts:
        raise InputError(
            f"A graph cannot read the text of {listed(texts)}. {instead} To export one, search "
            "again with --ignore for each text column."
        )
    if single is None:
        raise InputError(
            f"{run.folder} holds a blend of each fold's models. Distil it first: "
            f"automl distil {quoted(run.folder)} --out NEW"
        )
    if not hasattr(single.predictor, "draw"):
        raise InputError(f"A graph cannot hold {member.model}. Distil with another --model.")


def _is_earlier_export(path: Path) -> bool:
    """A model's file names its producer in its first few bytes."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4 + len(PRODUCER))
    return not start or start[4:] == PRODUCER.encode()


def _check(
    content: bytes, drawing: Drawing, pipeline: Pipeline, table: pd.DataFrame, coded: Coded
) -> Exported:
    import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    checked, largest = np.arange(0, len(coded), 1 + coded.native.size // _CELLS_CHECKED), 0.0
    for rows in np.split(checked, range(_BATCH_ROWS, len(checked), _BATCH_ROWS)):
        expected = pipeline.proba_of(coded.take(rows))
        shown, label = session.run(OUTPUTS, {name: a[rows] for name, a in drawing.feed.items()})
        proba = shown[:, np.argsort(pipeline.labels.sorted_codes)]
        largest = max(float(np.abs(proba - expected).max()), largest)
        # On the very edge of the rule, the two sets of probabilities may decide differently.
        either = (pipeline.decide_codes(each, table.iloc[rows]) for each in (expected, proba))
        agreed = np.any([drawing.labels[codes] == label for codes in either], axis=0)
        if not (largest <= TOLERANCE and agreed.all()):
            raise SearchError(
                f"The graph disagrees with the pipeline, by {largest:.2g} in a probability and on "
                f"{np.count_nonzero(~agreed)} labels, so nothing was written. Distil with another "
                "--model."
            )
    inputs = {name: _TYPES[cells.dtype.char] for name, cells in drawing.feed.items()}
    return Exported(inputs, len(checked), largest)
