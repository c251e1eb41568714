"""Rewrites a graph's weights as 8-bit blocks.

One short text spends its time reading the weights from memory, so a quarter of the bytes is much
quicker. With a scale for each block, the error is far below that of one scale for each column.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

_BLOCK = 32
_DOMAIN = "com.microsoft"
# The product itself is in 8-bit integers.
_INT8_ACCURACY = 4


def quantize(source: Path, target: Path) -> None:
    model = onnx.load(source)
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        tensor = weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if tensor is not None and len(tensor.dims) == 2 and tensor.dims[0] % _BLOCK == 0:
            model.graph.initializer.extend(_rewrite(node, tensor))
    used = {name for node in model.graph.node for name in node.input}
    for name in weights.keys() - used:
        model.graph.initializer.remove(weights[name])
    model.opset_import.append(helper.make_opsetid(_DOMAIN, 1))
    onnx.save(model, target)


def _rewrite(node: onnx.NodeProto, tensor: onnx.TensorProto) -> list[onnx.TensorProto]:
    """Make the node a MatMulNBits, and return its new weights."""
    rows, columns = tensor.dims
    blocks = numpy_helper.to_array(tensor).T.reshape(columns, rows // _BLOCK, _BLOCK)
    scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
    # With no zero point given, it is 128.
    levels = (np.rint(blocks / scales) + 128).astype(np.uint8)
    made = [
        numpy_helper.from_array(levels, f"{node.output[0]}.levels"),
        numpy_helper.from_array(scales[..., 0].astype(np.float32), f"{node.output[0]}.scales"),
    ]
    inputs = [node.input[0], *(part.name for part in made)]
    shape = {"K": rows, "N": columns, "bits": 8, "block_size": _BLOCK}
    quantized = helper.make_node("MatMulNBits", inputs, node.output, domain=_DOMAIN)
    for name, value in {**shape, "accuracy_level": _INT8_ACCURACY}.items():
        quantized.attribute.append(helper.make_attribute(name, value))
    node.CopyFrom(quantized)
    return made
