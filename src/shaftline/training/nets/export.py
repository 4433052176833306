"""From a torch network to an ONNX graph that is checked against it."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from shaftline.errors import ModelError
from shaftline.models.runtime import Graph

OPSET = 17


def to_onnx(network: nn.Module, examples: Mapping[str, Tensor], *, outputs: Sequence[str]) -> onnx.ModelProto:
    """Export for any batch size. `examples` gives each input's name and a batch on which the two must agree."""
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracing exporter, which keeps an LSTM one node, is chatty
        torch.onnx.export(
            network.eval(),
            tuple(example[:1] for example in examples.values()),
            content,
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in (*examples, *outputs)},
            opset_version=OPSET,
            external_data=False,
            dynamo=False,
        )
    with torch.no_grad():
        expected = network(*examples.values())
    exported = Graph(content.getvalue(), name="the export").run(**{name: x.numpy() for name, x in examples.items()})
    for name, ours, theirs in zip(outputs, [expected] if len(outputs) == 1 else expected, exported, strict=True):
        if not np.allclose(ours.numpy(), theirs, rtol=1e-3, atol=1e-3):
            raise ModelError(f"the exported network's {name} differ from the trained one's; try another torch release")
    return onnx.load_from_string(content.getvalue())
