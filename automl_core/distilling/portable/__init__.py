"""A distilled pipeline as one ONNX graph: its inputs, the whole graph, and the check of it."""
