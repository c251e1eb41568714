"""The embedding and reranking service."""

import os

# ONNX Runtime reports to Microsoft by default. Its own switch comes after the first event, so this
# must be set before any module here loads it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
