"""An ONNX graph in the making. Whatever can be exported has a `draw` method that adds to one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from automl_core.features import MAX_DEVIATIONS, Encoder

# Versions that ONNX Runtime has read since 2023, in every language that it serves.
OPSETS = {"": 18, "ai.onnx.ml": 3}
_ML_OPERATORS = ("LabelEncoder", "TreeEnsembleRegressor")
# ONNX's numbers for these types.
_ELEMENT_TYPES = {"float32": 1, "int64": 7, "bool": 9, "float64": 11}


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]

    @property
    def domain(self) -> str:
        return "ai.onnx.ml" if self.operator in _ML_OPERATORS else ""


@dataclass
class Graph:
    """Tensors go by name. Those made here begin with `prefix`, as no input's name does."""

    prefix: str = "_"
    nodes: list[Node] = field(default_factory=list)
    constants: dict[str, np.ndarray] = field(default_factory=dict)

    def op(self, operator: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        """Add a standard operator. An input that is not a name becomes a constant of its type."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{self.prefix}{operator}{len(self.nodes)}"
        self.nodes.append(Node(operator, names, output, attributes))
        return output

    def cast(self, tensor: str, dtype: type) -> str:
        return self.op("Cast", tensor, to=_ELEMENT_TYPES[np.dtype(dtype).name])

    def columns(self, matrix: str, places: Any) -> str:
        return self.op("Gather", matrix, np.asarray(places, np.int64), axis=1)

    def side_by_side(self, matrices: list[str]) -> str:
        return self.op("Concat", *matrices, axis=1)

    def filled(self, tensor: str, fills: Any) -> str:
        """With `fills` in place of NaN."""
        return self.op("Where", self.op("IsNaN", tensor), fills, tensor)

    def clipped(self, tensor: str, limit: np.floating) -> str:
        """Within `limit` of 0. Unlike `Clip`, this promises to leave NaN as it is."""
        above, below = self.op("Greater", tensor, limit), self.op("Less", tensor, -limit)
        return self.op("Where", above, limit, self.op("Where", below, -limit, tensor))

    def place_among(self, tensor: str, keys: np.ndarray) -> str:
        """Each value's place in `keys`, which are float32 or int64, or else their number."""
        listed: dict[str, Any] = {
            "keys_floats" if keys.dtype.kind == "f" else "keys_int64s": keys.tolist()
        }
        places = list(range(len(keys)))
        return self.op(
            "LabelEncoder", tensor, values_int64s=places, default_int64=len(keys), **listed
        )

    def _constant(self, value: Any) -> str:
        name = f"{self.prefix}constant{len(self.constants)}"
        self.constants[name] = np.asarray(value)
        return name


@dataclass(frozen=True, eq=False)
class Drawn:
    """What `Features` is to rows: the names of both views' float32 tensors in a graph.

    Attributes:
        table: The native view of the run's own rows, for a feature step that holds only hashes.
        order_day: As in `Features`, of shape `[rows, 1]`.
    """

    graph: Graph
    native: str
    encoder: Encoder
    table: np.ndarray
    order_day: str | None = None

    @cached_property
    def dense(self) -> str:
        graph, encoder, parts = self.graph, self.encoder, []
        if len(encoder.numeric):
            centre, width, median, mean, deviation = encoder.scales
            numbers = graph.filled(graph.columns(self.native, encoder.numeric), median)
            squashed = graph.op("Asinh", graph.op("Div", graph.op("Sub", numbers, centre), width))
            scaled = graph.op("Div", graph.op("Sub", squashed, mean), deviation)
            limit = np.float32(MAX_DEVIATIONS)
            parts.append(graph.op("Clip", scaled, -limit, limit))
        if len(encoder.gappy):
            gaps = graph.op("IsNaN", graph.columns(self.native, encoder.gappy))
            parts.append(graph.cast(gaps, np.float32))
        if len(encoder.hot_columns):
            codes = graph.columns(self.native, encoder.hot_columns)
            hot = graph.op("Equal", codes, encoder.hot_levels.astype(np.float32))
            parts.append(graph.cast(hot, np.float32))
        return graph.side_by_side(parts)
