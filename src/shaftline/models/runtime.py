"""Runs ONNX graphs. No other module imports ONNX Runtime."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

from typing import Any

import onnxruntime
from numpy.typing import NDArray

from shaftline.errors import ModelError


class Graph:
    """One ONNX graph, run on one thread: idle threads would spin."""

    def __init__(self, content: bytes, *, name: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # the runtime's errors share no base class
            raise ModelError(f"{name}: is damaged or is no model file; copy it again, or train it anew") from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The graph's outputs, in order."""
        return self._session.run(None, inputs)
