"""Derives the encoder's graph for a GPU from the bundle's own. A GPU has no kernels for its int8 products."""

from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from chartline.inference.backend import OUTPUT
from chartline.records.errors import BundleError

# The attention mask's -1e9 would be infinite in float16. This masks as well, and leaves room to add a score.
_LARGEST = 1e4
_HALF_OUTPUT = f"{OUTPUT}:float16"


def half_precision_encoder(path: Path) -> bytes:
    """A float16 graph of standard operators, with the same input and the same float32 output. Raises BundleError."""
    model = onnx.load(path)
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}
    nodes = []
    for node in graph.node:
        product = makers.get(node.input[0]) if node.op_type == "Mul" else None
        if product is not None and product.op_type == "MatMulIntegerToFloat":
            rounded, weight, _, scale, _ = product.input
            # Before they were rounded, the rows were divided by their scales.
            rows = makers[makers[rounded].input[0]].input[0]
            name = f"{weight.partition(':')[0]}:float16-transposed"
            widened = numpy_helper.to_array(tensors[weight]) * numpy_helper.to_array(tensors[scale])
            tensors[name] = numpy_helper.from_array(widened.astype(np.float16), name)
            node = helper.make_node("MatMul", [rows, name], node.output)
        nodes.append(node)
    nodes, needed = _leading_to_output(nodes)
    if foreign := next((node.op_type for node in nodes if node.domain), None):
        raise BundleError(f"{path} cannot be converted for a GPU: it has the operator {foreign}")
    for node in nodes:
        _narrow_node(node)
    nodes.append(helper.make_node("Cast", [_HALF_OUTPUT], [OUTPUT], to=TensorProto.FLOAT))
    weights = [_narrowed(tensor) for name, tensor in tensors.items() if name in needed]
    converted = helper.make_model(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, weights),
        opset_imports=[opset for opset in model.opset_import if not opset.domain],
        ir_version=model.ir_version,
    )
    return bytes(converted.SerializeToString())


def _leading_to_output(nodes: list[NodeProto]) -> tuple[list[NodeProto], set[str]]:
    """The nodes on which the output depends, and the names of all that they read."""
    needed, kept = {OUTPUT}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    return kept[::-1], needed


def _narrow_node(node: NodeProto) -> None:
    for attribute in node.attribute:
        if attribute.HasField("t"):
            attribute.t.CopyFrom(_narrowed(attribute.t))
        elif (node.op_type, attribute.name, attribute.i) == ("Cast", "to", TensorProto.FLOAT):
            attribute.i = TensorProto.FLOAT16
    node.output[:] = [_HALF_OUTPUT if name == OUTPUT else name for name in node.output]


def _narrowed(tensor: TensorProto) -> TensorProto:
    if tensor.data_type != TensorProto.FLOAT:
        return tensor
    values = np.asarray(np.clip(numpy_helper.to_array(tensor), -_LARGEST, _LARGEST), dtype=np.float16)
    return numpy_helper.from_array(values, tensor.name)
