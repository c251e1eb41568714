"""Writes the default models, which are both a BERT of this shape, as ONNX graphs.

A graph takes the rows of the token table for its text, so that the table stays on disk.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from wikifact import onnx_weights
from wikifact_embedder import rounding
from wikifact_embedder.layout import WIDTH, Floats, Kind, weights_of

LAYERS, HEADS = 6, 12
EPSILON = 1e-12
TABLE = "embeddings.word_embeddings.weight"
_CONTRIB = "com.microsoft"
_ALIGNMENT = 64
# The layers that lose little when all tokens share a scale.
_EVEN_TOKENS = ("attention.output.dense", "intermediate.dense")


class Exact:
    """In floats. It reads a padded batch."""

    batched = True

    def __init__(self, kind: Kind, tensors: Mapping[str, Floats], graph: Path) -> None:
        # What goes into each dense layer, by the layer's name.
        self.dense_inputs: dict[str, str] = {}
        self._kind, self._tensors, self._graph = kind, tensors, graph
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def write(self) -> onnx.ModelProto:
        with weights_of(self._graph).open("wb") as self._weights:
            state = self._embeddings()
            for layer in range(LAYERS):
                state = self._layer(state, layer)
            values = self._score(state) if self._kind == "reranker" else self._vector(state)
        value, shape = helper.make_tensor_value_info, ["texts" if self.batched else 1, "tokens"]
        inputs = [value("words", TensorProto.FLOAT, [*shape, WIDTH])]
        if self.batched:
            inputs.append(value("attention_mask", TensorProto.INT32, shape))
        if self._kind == "reranker":
            inputs.append(value("token_type_ids", TensorProto.INT64, shape))
        outputs = [value(values, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        return _save(graph, self._graph)

    def _embeddings(self) -> str:
        tokens = self._op("Shape", "words", start=1, end=2)
        table = self._store(self._tensors["embeddings.position_embeddings.weight"])
        positions = self._op("Slice", table, self._ints(0), tokens)
        types = self._tensors["embeddings.token_type_embeddings.weight"]
        if self._kind == "reranker":
            part = self._op("Gather", self._store(types), "token_type_ids")
        else:
            part = self._store(types[0])
        return self._norm("embeddings.LayerNorm", "words", part, positions)

    def _layer(self, state: str, layer: int) -> str:
        name = f"encoder.layer.{layer}"
        attended = self._attention(state, f"{name}.attention.self")
        # A score is read from the first token alone.
        if self._kind == "reranker" and layer == LAYERS - 1:
            state, attended = (
                self._op("Gather", rows, self._ints(0), axis=1) for rows in (state, attended)
            )
        mixed = self._dense(attended, f"{name}.attention.output.dense")
        state = self._norm(f"{name}.attention.output.LayerNorm", mixed, state)
        wide = self._op("Gelu", self._dense(state, f"{name}.intermediate.dense"), domain=_CONTRIB)
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._norm(f"{name}.output.LayerNorm", narrow, state)

    def _attention(self, state: str, name: str) -> str:
        parts = [f"{name}.{part}" for part in ("query", "key", "value")]
        joined = self._dense(state, *parts)
        self._nodes.append(helper.make_node("Split", [joined], parts, axis=2, num_outputs=3))
        mask = ["", "attention_mask"] if self.batched else []
        return self._op("MultiHeadAttention", *parts, *mask, domain=_CONTRIB, num_heads=HEADS)

    def _vector(self, state: str) -> str:
        """The mean of the tokens at length 1, for which their sum serves."""
        if self.batched:
            mask = self._op("Cast", "attention_mask", to=TensorProto.FLOAT)
            state = self._op("Mul", state, self._op("Unsqueeze", mask, self._ints(2)))
        return self._op("LpNormalization", self._op("ReduceSum", state, self._ints(1), keepdims=0))

    def _score(self, first: str) -> str:
        rows = self._op("Flatten", first)
        for name, activation in (("pooler.dense", "Tanh"), ("classifier", "Sigmoid")):
            rows = self._op(activation, self._op("Gemm", rows, *self._pair(name), transB=1))
        return rows

    def _dense(self, rows: str, *names: str) -> str:
        """These layers side by side."""
        weight, bias = (
            np.concatenate([self._tensors[f"{name}.{part}"] for name in names])
            for part in ("weight", "bias")
        )
        self.dense_inputs[names[0]] = rows
        return self._product(rows, weight.T, self._store(bias), names[0])

    def _product(self, rows: str, weight: Floats, bias: str, name: str) -> str:
        return self._op("Add", self._op("MatMul", rows, self._store(weight)), bias)

    def _norm(self, name: str, *terms: str) -> str:
        # An Add would be fused into SkipLayerNormalization, which takes three times as long.
        total = self._op("Sum", *terms)
        return self._op("LayerNormalization", total, *self._pair(name), epsilon=EPSILON)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _pair(self, name: str) -> list[str]:
        return [self._store(self._tensors[f"{name}.{part}"]) for part in ("weight", "bias")]

    def _ints(self, *values: int) -> str:
        return self._inline(np.array(values, np.int64))

    def _inline(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _store(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        tensor = onnx_weights.append(
            self._weights, weights_of(self._graph).name, _ALIGNMENT, name, array
        )
        self._constants.append(tensor)
        return name


class InBytes(Exact):
    """With products of 8-bit integers. It reads one text, so it needs no mask.

    A few of BERT's activations are huge, above all in [CLS] and [SEP], and would round the rest
    to zero. Each layer gets only the remedies that it needs, since every node costs time.
    """

    batched = False

    def __init__(
        self, kind: Kind, tensors: Mapping[str, Floats], graph: Path, moments: Mapping[str, Floats]
    ) -> None:
        super().__init__(kind, tensors, graph)
        self._moments = moments

    def _product(self, rows: str, weight: Floats, bias: str, name: str) -> str:
        moments = self._moments[name]
        if not name.endswith("attention.output.dense"):
            rows, weight, moments = self._evened(rows, weight, moments)
        in_bytes = rounding.to_bytes(weight, moments)
        levels, scales = self._store(in_bytes[0]), self._store(in_bytes[1])
        if self._kind == "reranker" or name.endswith(_EVEN_TOKENS):
            inputs = [rows, levels, scales, "", bias]
            return self._op("DynamicQuantizeMatMul", *inputs, domain=_CONTRIB)
        # Here each token has a scale of its own.
        peaks = self._op("ReduceMax", self._op("Abs", rows), self._ints(2))
        step = self._inline(np.array(1 / 127, np.float32))
        zero = self._inline(np.array(128, np.uint8))
        rounded = self._op("QuantizeLinear", self._op("Div", rows, peaks), step, zero)
        inputs = [rounded, levels, step, scales, zero]
        product = self._op("MatMulIntegerToFloat", *inputs, domain=_CONTRIB)
        return self._op("Add", self._op("Mul", product, peaks), bias)

    def _evened(self, rows: str, weight: Floats, moments: Floats) -> tuple[str, Floats, Floats]:
        """Shrinks the large inputs and rotates each block of them. The weights undo both."""
        width = len(weight)
        sizes = np.sqrt(np.sqrt(moments.diagonal()) / np.linalg.norm(weight, axis=1))
        rotation = rounding.hadamard(32 if width == WIDTH else 64)

        def rotated(matrix: Floats) -> Floats:
            blocks = matrix.reshape(-1, len(rotation), matrix.shape[1])
            return (rotation @ blocks).reshape(matrix.shape)

        rows = self._op("Mul", rows, self._store(1 / sizes))
        blocks = self._op("Reshape", rows, self._ints(-1, len(rotation)))
        blocks = self._op("MatMul", blocks, self._store(rotation))
        return (
            self._op("Reshape", blocks, self._ints(1, -1, width)),
            rotated(weight * sizes[:, None]),
            rotated(rotated(moments / np.outer(sizes, sizes)).T),
        )


def _save(graph: onnx.GraphProto, file: Path) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    onnx.save(model, file)
    return model
