"""Writes DeBERTa-v3 as an ONNX graph with 8-bit weights, one tensor in memory at a time.

The graph reads one pair, so it needs no padding or mask. The projections of the relative
positions, which the stock model repeats in every pass, are computed here once.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from wikifact import onnx_weights, progress
from wikifact_worker.judges.local.graph import (
    EMBEDDINGS_FILE,
    GRAPH_FILE,
    HEADS,
    LAYERS,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    WIDTH,
    Floats,
)

HEAD_WIDTH = WIDTH // HEADS
EPSILON = 1e-7
# A few of DeBERTa's activations are huge and would round the rest to zero. Rotating each block of
# inputs by a Hadamard matrix, and the weights alike, spreads them out and keeps the product.
BLOCK = 64
# AVX2 adds two 8-bit products in 16 bits, which overflows unless the weights keep to 7.
WEIGHT_LEVELS = 63
_PAGE = 4096


def convert(originals: Mapping[str, Path], folder: Path) -> None:
    checkpoint = originals["model.safetensors"]
    shutil.copyfile(originals["tokenizer.json"], folder / TOKENIZER_FILE)
    with safe_open(checkpoint, "np") as tensors, (folder / EMBEDDINGS_FILE).open("wb") as file:
        table = tensors.get_tensor("deberta.embeddings.word_embeddings.weight")
        # As `np.save`, whose error for a full disk does not say so.
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(table))
        file.write(table.data)
    del table
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        onnx.save(_Builder(checkpoint, weights).model(), folder / GRAPH_FILE)


def _hadamard() -> Floats:
    signs = np.bitwise_count(np.bitwise_and.outer(np.arange(BLOCK), np.arange(BLOCK))) % 2
    return np.asarray(np.where(signs, -1, 1) / BLOCK**0.5, np.float32)


class _Builder:
    def __init__(self, checkpoint: Path, weights: BinaryIO) -> None:
        self._checkpoint = checkpoint
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._rotation = self._inline(_hadamard())
        self._step = self._inline(np.array(1 / 127, np.float32))
        self._zero = self._inline(np.array(128, np.uint8))

    def model(self) -> onnx.ModelProto:
        positions = self._position_table()
        state = self._norm("embeddings", "deberta.embeddings.LayerNorm")
        summaries = []
        for layer in range(LAYERS):
            progress.advance(f"layer {layer + 1} of {LAYERS}")
            state = self._layer(state, f"deberta.encoder.layer.{layer}", positions)
            summaries.append(self._op("MatMul", "pooling", state))
        first = self._op("Gather", state, self._ints(0))
        pooled = self._op("Gelu", self._exact(first, "pooler.dense"))
        self._nodes += [
            helper.make_node("Identity", [self._exact(pooled, "classifier")], ["logits"]),
            helper.make_node("Concat", summaries, ["states"], axis=0),
        ]
        value = helper.make_tensor_value_info
        inputs = [
            value("embeddings", TensorProto.FLOAT, ["tokens", WIDTH]),
            value("pooling", TensorProto.FLOAT, ["parts", "tokens"]),
            value("buckets", TensorProto.INT64, ["buckets"]),
            value("distances", TensorProto.INT64, [HEADS, "tokens", "tokens"]),
            value("reverse_distances", TensorProto.INT64, [HEADS, "tokens", "tokens"]),
        ]
        outputs = [
            value("logits", TensorProto.FLOAT, [1, 3]),
            value("states", TensorProto.FLOAT, ["summaries", WIDTH]),
        ]
        graph = helper.make_graph(self._nodes, "deberta", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _layer(self, state: str, name: str, positions: Floats) -> str:
        attended = self._attention(state, f"{name}.attention.self", positions)
        mixed = self._dense(self._quantized(attended), f"{name}.attention.output.dense")
        state = self._norm(self._op("Add", mixed, state), f"{name}.attention.output.LayerNorm")
        wide = self._op("Gelu", self._dense(self._quantized(state), f"{name}.intermediate.dense"))
        narrow = self._dense(self._quantized(wide), f"{name}.output.dense")
        return self._norm(self._op("Add", narrow, state), f"{name}.output.LayerNorm")

    def _attention(self, state: str, name: str, positions: Floats) -> str:
        rows = self._quantized(state)
        query, key, value = (
            self._by_head(self._dense(rows, f"{name}.{part}_proj"))
            for part in ("query", "key", "value")
        )
        to_position = self._scores(query, self._projected(positions, f"{name}.key_proj"))
        to_position = self._op("GatherElements", to_position, "distances", axis=2)
        to_content = self._scores(key, self._projected(positions, f"{name}.query_proj"))
        to_content = self._op("GatherElements", to_content, "reverse_distances", axis=2)
        scores = self._op("Add", self._scores(query, key), to_position)
        scores = self._op("Add", scores, self._op("Transpose", to_content, perm=[0, 2, 1]))
        context = self._op("MatMul", self._op("Softmax", scores, axis=-1), value)
        context = self._op("Transpose", context, perm=[1, 0, 2])
        return self._op("Reshape", context, self._ints(-1, WIDTH))

    def _by_head(self, rows: str) -> str:
        split = self._op("Reshape", rows, self._ints(-1, HEADS, HEAD_WIDTH))
        return self._op("Transpose", split, perm=[1, 0, 2])

    def _scores(self, left: str, right: str) -> str:
        scale = (3 * HEAD_WIDTH) ** -0.5
        return self._op("FusedMatMul", left, right, domain="com.microsoft", transB=1, alpha=scale)

    def _position_table(self) -> Floats:
        table = self._read("deberta.encoder.rel_embeddings.weight")
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + EPSILON)
        table *= self._read("deberta.encoder.LayerNorm.weight")
        table += self._read("deberta.encoder.LayerNorm.bias")
        return np.asarray(table, np.float32)

    def _projected(self, positions: Floats, name: str) -> str:
        table = positions @ self._read(f"{name}.weight").T + self._read(f"{name}.bias")
        by_head = table.reshape(-1, HEADS, HEAD_WIDTH).transpose(1, 0, 2)
        return self._op("Gather", self._store(by_head), "buckets", axis=1)

    def _quantized(self, rows: str) -> tuple[str, str]:
        """The rotated rows as bytes, and the scale of each row."""
        blocks = self._op("Reshape", rows, self._ints(-1, BLOCK))
        rotated = self._op("MatMul", blocks, self._rotation)
        rotated = self._op("Reshape", rotated, self._op("Shape", rows))
        peaks = self._op("ReduceMax", self._op("Abs", rotated), self._ints(1))
        unit = self._op("Div", rotated, peaks)
        return self._op("QuantizeLinear", unit, self._step, self._zero), peaks

    def _dense(self, rows: tuple[str, str], name: str) -> str:
        levels, peaks = rows
        weight = self._read(f"{name}.weight")
        weight = (weight.reshape(-1, BLOCK) @ _hadamard()).reshape(weight.shape).T
        scales = np.abs(weight).max(axis=0) / WEIGHT_LEVELS
        stored = self._store(np.rint(weight / scales).astype(np.int8))
        product = self._op(
            "MatMulIntegerToFloat",
            *(levels, stored, self._step, self._store(scales), self._zero),
            domain="com.microsoft",
        )
        return self._op("Add", self._op("Mul", product, peaks), self._copy(f"{name}.bias"))

    def _exact(self, rows: str, name: str) -> str:
        weight, bias = self._copy(f"{name}.weight"), self._copy(f"{name}.bias")
        return self._op("Gemm", rows, weight, bias, transB=1)

    def _norm(self, rows: str, name: str) -> str:
        weight, bias = self._copy(f"{name}.weight"), self._copy(f"{name}.bias")
        return self._op("LayerNormalization", rows, weight, bias, epsilon=EPSILON)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _read(self, name: str) -> Floats:
        # Opened for each tensor, so that the pages already read do not stay resident.
        with safe_open(self._checkpoint, "np") as tensors:
            return np.asarray(tensors.get_tensor(name), np.float32)

    def _copy(self, name: str) -> str:
        return self._store(self._read(name))

    def _ints(self, *values: int) -> str:
        return self._inline(np.array(values, np.int64))

    def _inline(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _store(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        tensor = onnx_weights.append(self._weights, WEIGHTS_FILE, _PAGE, name, array)
        self._constants.append(tensor)
        return name
