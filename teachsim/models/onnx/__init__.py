"""ONNX files as models, and networks as ONNX files. Nothing here imports ONNX before it is needed."""
