"""The small models that `automl distil` teaches. Each can be drawn as an ONNX graph."""
