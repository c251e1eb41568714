"""Exports a model to ONNX, and keeps the export only if it answers as the original does.

It runs as a child process, so that torch and its memory go when it ends.
"""

import sys
import warnings
from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer

from wikifact.embedding import Task
from wikifact.errors import Unavailable
from wikifact_embedder.cache import CANNOT_LOAD, REASON_FILE
from wikifact_embedder.exported import Exported
from wikifact_embedder.layout import (
    GRAPH_FILE,
    MANIFEST_FILE,
    QUERY_GRAPH_FILE,
    TOKENIZER_FILE,
    Kind,
    Manifest,
)
from wikifact_embedder.original import Original

_QUESTION = "How long are invoices kept?"
# Other lengths and batch sizes than the trace saw, other scripts, and a text that is cut short.
_PROBES = [
    "Invoices are kept for ten years.",
    "invoices",
    "  MAX_RETRIES = 3  # see src/billing/retry.py:12 [SEP] ",
    "Кэш очищается ночью. 缓存每天凌晨清空. Größe: 5 €",
    "Old invoices move to cold storage, and an auditor may ask for any of them. " * 60,
]
_ROUNDING = 1e-5
# Of a reranker's score, from 0 to 1.
_INT8_ERROR = 0.05
# Of a query's vector with the exact one.
_LEAST_COSINE = 0.999
_BLOCK = 32
_DOMAIN = "com.microsoft"
# At this accuracy level the product itself is in 8-bit integers.
_IN_BLOCKS: dict[str, Any] = {"bits": 8, "block_size": _BLOCK, "accuracy_level": 4}


class _Graph(torch.nn.Module):  # type: ignore[misc]
    """All of the model's modules, from tokens to a unit vector or a score."""

    def __init__(self, kind: Kind, model: Any, inputs: list[str]) -> None:
        super().__init__()
        self.kind, self.model, self.inputs = kind, model, inputs

    def forward(self, *tensors: Any) -> Any:
        features = self.model(dict(zip(self.inputs, tensors, strict=True)))
        if self.kind == "reranker":
            return torch.sigmoid(features["scores"].reshape(-1, 1))
        return torch.nn.functional.normalize(features["sentence_embedding"], dim=1)


def export(kind: Kind, original: Original, folder: Path) -> None:
    model, graph = original.model, folder / GRAPH_FILE
    tasks: list[Task] = ["rerank"] if kind == "reranker" else ["query", "document"]
    questions = {task: _QUESTION if task == "rerank" else None for task in tasks}
    expected = {task: original.run(task, _PROBES, questions[task]) for task in tasks}

    def error(batched: bool) -> float:
        manifest = Manifest(prompts={t: _prompt(model, t) for t in tasks}, batched=batched)
        (folder / MANIFEST_FILE).write_text(manifest.model_dump_json())
        made = Exported(folder)
        errors = [made.run(task, _PROBES, questions[task]) - expected[task] for task in tasks]
        return float(np.abs(errors).max())

    _save_tokenizer(model, folder / TOKENIZER_FILE)
    _trace(kind, model, graph)
    if not (off := error(batched=True)) <= _ROUNDING:
        raise ValueError(f"the export's answers are off by {off:.2g}")
    # Only queries: stored vectors, and the judge's thresholds on them, stay exact.
    if kind == "encoder":
        _quantize_blocks(graph, folder / QUERY_GRAPH_FILE)
        cosines = (Exported(folder).run("query", _PROBES, None) * expected["query"]).sum(axis=1)
        if not cosines.min() >= _LEAST_COSINE:
            (folder / QUERY_GRAPH_FILE).unlink()
    else:
        exact = graph.rename(folder / "exact.onnx")
        quantize_dynamic(exact, graph, per_channel=True, reduce_range=True)
        if not error(batched=False) <= _INT8_ERROR:
            exact.replace(graph)
        exact.unlink(missing_ok=True)


def _prompt(model: Any, task: Task) -> str:
    own = {"query": ["query"], "document": ["document", "passage", "corpus"], "rerank": []}[task]
    names = [name for name in [*own, model.default_prompt_name] if name in model.prompts]
    return model.prompts[names[0]] or "" if names else ""


def _save_tokenizer(model: Any, file: Path) -> None:
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    tokenizer.save(str(file))


def _trace(kind: Kind, model: Any, file: Path) -> None:
    texts = ["One.", "A longer text, so that the other is padded."]
    sample = model.preprocess(
        [(_QUESTION, text) for text in texts] if kind == "reranker" else texts
    )
    inputs = [name for name, value in sample.items() if torch.is_tensor(value)]
    # The plain form has fewer steps to run than the trace of the fused one.
    model[0].auto_model.set_attn_implementation("eager")
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Graph(kind, model, inputs).eval(),
            tuple(sample[name] for name in inputs),
            str(file),
            input_names=inputs,
            output_names=["values"],
            dynamic_axes={name: {0: "texts", 1: "tokens"} for name in inputs},
            opset_version=20,
            dynamo=False,
        )


def _quantize_blocks(source: Path, target: Path) -> None:
    """One short text spends its time reading the weights, so a quarter of the bytes is quicker.

    With a scale for each block, the error is far below that of one scale for each column.
    """
    model = onnx.load(source)
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        tensor = weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if tensor is not None and len(tensor.dims) == 2 and tensor.dims[0] % _BLOCK == 0:
            model.graph.initializer.extend(_in_blocks(node, tensor))
    for name in weights.keys() - {name for node in model.graph.node for name in node.input}:
        model.graph.initializer.remove(weights[name])
    model.opset_import.append(helper.make_opsetid(_DOMAIN, 1))
    onnx.save(model, target)


def _in_blocks(node: onnx.NodeProto, tensor: onnx.TensorProto) -> list[onnx.TensorProto]:
    """Make the node a MatMulNBits, and return its new weights."""
    rows, columns = tensor.dims
    blocks = numpy_helper.to_array(tensor).T.reshape(columns, -1, _BLOCK)
    scales = (np.abs(blocks).max(axis=2) / 127).clip(min=np.finfo(np.float32).tiny)
    # Without zero points, the operator takes 128 for zero.
    levels = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
    made = [
        numpy_helper.from_array(levels, f"{node.output[0]}.levels"),
        numpy_helper.from_array(scales, f"{node.output[0]}.scales"),
    ]
    inputs = [node.input[0], *(part.name for part in made)]
    shape = {"K": rows, "N": columns, **_IN_BLOCKS}
    node.CopyFrom(helper.make_node("MatMulNBits", inputs, node.output, domain=_DOMAIN, **shape))
    return made


def main(kind: Kind, name: str, folder: Path) -> int:
    try:
        original = Original(kind, name, device="cpu")
    except Unavailable as error:
        (folder / REASON_FILE).write_text(str(error))
        return CANNOT_LOAD
    try:
        export(kind, original, folder)
    except (OSError, MemoryError):
        # These may pass, so they are not held against the model.
        raise
    except Exception as error:
        for file in folder.iterdir():
            file.unlink()
        (folder / REASON_FILE).write_text(f"{type(error).__name__}: {error}")
    return 0


if __name__ == "__main__":
    sys.exit(main(cast(Kind, sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
