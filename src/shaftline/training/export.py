"""Writing ONNX graphs, and checking them against what was fitted."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from shaftline.errors import ModelError
from shaftline.models.card import CARD_KEY, Card
from shaftline.models.model import BLANK_CHECKSUM, CHECKSUM_KEY, Model, sealed
from shaftline.recording import Floats
from shaftline.training.methods import Fitted

OPSET, IR_VERSION = 17, 8
TOLERANCE = 0.01  # of the outputs' size; single precision, summed in another order


class GraphWriter:
    """Builds a graph a node at a time. Strings are the names of values, and anything else is a constant.

    >>> op = GraphWriter()
    >>> graph = op.finish(op("MatMul", "features", np.eye(3)), inputs=3, outputs=3)
    """

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        self._nodes.append(helper.make_node(operator, names, [f"value{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def squared_distances(self, rows: str, points: Floats) -> str:
        squares = self("Add", self("ReduceSumSquare", rows, axes=[1]), np.vecdot(points, points))
        return self("Sub", squares, self("MatMul", rows, 2 * points.T))

    def finish(self, result: str, *, inputs: int, outputs: int) -> onnx.ModelProto:
        given = helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, ["windows", inputs])
        made = helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, ["windows", outputs])
        graph = helper.make_graph(self._nodes, "shaftline", [given], [made], self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind in "iu" else np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def export(fitted: Fitted, card: Card, sample: Floats) -> Model:
    """Join the graph and the card, and make sure that the runtime gives what was fitted on `sample`."""
    model = with_card(fitted.graph, card)
    expected, got = fitted.predict(sample), model.run(sample)
    if got.shape != expected.shape or not np.abs(got - expected).max() <= TOLERANCE * max(np.abs(expected).max(), 1):
        raise ModelError(f"the exported {card.method} model does not agree with the fitted one; please report this")
    return model


def with_card(graph: onnx.ModelProto | Model, card: Card) -> Model:
    proto = onnx.load_from_string(graph.content if isinstance(graph, Model) else graph.SerializeToString())
    helper.set_model_props(proto, {CARD_KEY: card.model_dump_json(), CHECKSUM_KEY: BLANK_CHECKSUM.decode()})
    return Model(sealed(proto.SerializeToString()))
