"""A distilled pipeline as an ONNX model, from raw columns to decision."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from automl_core.distilling.portable.inputs import draw_input
from automl_core.features import LARGEST
from automl_core.interfaces.graph import OPSETS, Drawn, Graph
from automl_core.pipeline import Pipeline
from automl_core.prediction.single import SingleModel
from automl_core.prediction.state import PipelineState
from automl_core.recipe.calibrate import Calibration
from automl_core.table.columns import Column
from automl_core.table.names import input_names
from automl_core.table.raw import order_date

if TYPE_CHECKING:
    import onnx

OUTPUTS = ("probabilities", "label")
PRODUCER = "imbalanced-automl"
_FILE_FORMAT = 8  # ONNX's "IR version", the first that has these opsets.


@dataclass(frozen=True, eq=False)
class Drawing:
    """
    Attributes:
        feed: By input, the run's own rows.
        labels: What the output `label` holds for each class code.
    """

    model: onnx.ModelProto
    feed: dict[str, np.ndarray]
    labels: np.ndarray


def draw_pipeline(pipeline: Pipeline, table: pd.DataFrame, native: np.ndarray) -> Drawing:
    """`table` is the run's, for its level names, and `native` is that table's native view."""
    state, single = pipeline.state, SingleModel.of(pipeline.state)
    stakes = state.stakes.column if state.stakes and state.least_loss is not None else None
    own_names = list(dict.fromkeys([*state.schema.inputs, *([stakes.name] if stakes else [])]))
    names = dict(zip(own_names, input_names(own_names, taken=["", *OUTPUTS]), strict=True))
    graph = Graph(prefix="_" * (1 + max(len(n) - len(n.lstrip("_")) for n in names.values())))
    feed: dict[str, np.ndarray] = {}

    def read(column: Column) -> str:
        drawn = draw_input(graph, names[column.name], column, table[column.name])
        feed[names[column.name]] = drawn.rows
        return drawn.native

    own = graph.clipped(graph.side_by_side(list(map(read, state.schema.used))), LARGEST)
    day = order_date(state.schema.columns) if single.steps else None
    X = Drawn(graph, own, state.encoders[0], native, read(day) if day else None)
    proba = single.predictor.draw(graph, _with_steps(X, single))
    for calibration in single.calibrations:
        proba = _calibrated(graph, proba, calibration)
    merits = (
        _by_loss(graph, proba, read(stakes), state)
        if stakes
        else graph.op("MatMul", proba, state.rule)
    )
    decided = graph.op("ArgMax", merits, axis=1, keepdims=0)

    labels, order = _labels(pipeline), state.labels.sorted_codes
    graph.op("Identity", graph.cast(graph.columns(proba, order), np.float32), output=OUTPUTS[0])
    graph.op("Gather", labels, decided, output=OUTPUTS[1])
    return Drawing(_as_model(graph, feed, labels[order]), feed, labels)


def _with_steps(own: Drawn, single: SingleModel) -> Drawn:
    graph = own.graph
    makers: list[Any] = [step.maker for step in single.steps if step.encoder.names]
    added = [graph.clipped(maker.draw(graph, own), LARGEST) for maker in makers]
    return Drawn(graph, graph.side_by_side([own.native, *added]), single.encoder, own.table)


def _calibrated(graph: Graph, raw: str, calibration: Calibration) -> str:
    logs = graph.op("Log", graph.op("Add", raw, np.float64(calibration.floor)))
    scaled = graph.op("Mul", logs, np.float64(calibration.slope))
    return graph.op("Softmax", graph.op("Add", scaled, np.array(calibration.bias)), axis=1)


def _by_loss(graph: Graph, proba: str, amounts: str, state: PipelineState) -> str:
    """Under `--miss-cost`, what `decide_by_loss` takes the largest of."""
    assert state.stakes is not None
    positives = state.labels.codes_of(state.objective.positives)
    is_positive = np.isin(np.arange(len(state.rule)), positives)
    stake = graph.cast(graph.filled(amounts, np.float32(state.stakes.usual)), np.float64)
    loss = graph.op("Mul", graph.op("MatMul", proba, is_positive[:, None].astype(float)), stake)
    flagged = graph.op("Greater", loss, np.array(state.least_loss, float))
    return graph.op("Where", graph.op("Xor", flagged, is_positive), np.float64(-1), proba)


def _labels(pipeline: Pipeline) -> np.ndarray:
    """Whole numbers and truth values stay what they are. Any other label is text."""
    classes = pipeline.labels.classes
    if classes.dtype.kind in "iu":
        return classes.astype(np.int64)
    return classes if classes.dtype.kind == "b" else np.array(pipeline.labels.names, object)


def _as_model(graph: Graph, feed: Mapping[str, np.ndarray], labels: np.ndarray) -> onnx.ModelProto:
    from onnx import checker, helper, numpy_helper

    def tensor(name: str, dtype: np.dtype, *shape: int) -> onnx.ValueInfoProto:
        kind = helper.np_dtype_to_tensor_dtype(dtype)
        return helper.make_tensor_value_info(name, kind, ["rows", *shape])

    nodes = [
        helper.make_node(n.operator, n.inputs, [n.output], domain=n.domain, **n.attributes)
        for n in graph.nodes
    ]
    body = helper.make_graph(
        nodes,
        PRODUCER,
        [tensor(name, rows.dtype, rows.shape[1]) for name, rows in feed.items()],
        [tensor(OUTPUTS[0], np.dtype(np.float32), len(labels)), tensor(OUTPUTS[1], labels.dtype)],
        [numpy_helper.from_array(array, name) for name, array in graph.constants.items()],
    )
    domains = {node.domain for node in graph.nodes}
    opsets = [helper.make_opsetid(name, n) for name, n in OPSETS.items() if name in domains]
    model = helper.make_model(
        body, ir_version=_FILE_FORMAT, opset_imports=opsets, producer_name=PRODUCER
    )
    helper.set_model_props(model, {"classes": json.dumps(labels.tolist())})
    checker.check_model(model)
    return model
