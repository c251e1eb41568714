"""Tells whether a user's folder holds a default model, as downloaded or as saved again.

Saving changes the bytes of every file, so their content is compared. A setting that is not known
here makes it another model: it might change the answers, and the graph would ignore it.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from wikifact_embedder.layout import TOKENIZER_FILE, Kind

CHECKPOINT_FILE = "model.safetensors"
MAX_TOKENS: dict[Kind, int] = {"encoder": 256, "reranker": 512}
_DIGESTS: dict[Kind, str] = {
    "encoder": "4ebc451d28d9d3d3f306fc0563d58fa9cd2c6ac792d7ff9cb4ca3364d67671fd",
    "reranker": "082b4e391d14fff869aa21dfb2d605ffaa91e01b4c236634850a8083997459e5",
}
_MODULES = {"encoder": ["Transformer", "Pooling", "Normalize"], "reranker": ["Transformer"]}
_POOLING, _SEQUENCES = "1_Pooling/config.json", "sentence_bert_config.json"
_TOKENS = {name: f"[{name.upper()}]" for name in ("cls", "mask", "pad", "sep", "unk")}
_MARKS = {f"{name}_token": token for name, token in _TOKENS.items()}
# These are notes, or matter only in training or decoding, or each call overrides them.
_WITHOUT_EFFECT = {
    *("__version__", "_name_or_path", "name_or_path", "transformers_version", "is_local"),
    *("local_files_only", "attention_probs_dropout_prob", "hidden_dropout_prob", "use_cache"),
    *("classifier_dropout", "gradient_checkpointing", "initializer_range", "tie_word_embeddings"),
    *("bos_token_id", "eos_token_id", "label2id", "clean_up_tokenization_spaces", "max_length"),
    *("similarity_fn_name", "activation_fn", "sbert_ce_default_activation_function"),
    # These are compared by themselves.
    *("model_max_length", "max_seq_length"),
}
_ANY_TOKEN = {"lstrip": False, "normalized": False, "rstrip": False, "single_word": False}
_IDS = {"0": "[PAD]", "100": "[UNK]", "101": "[CLS]", "102": "[SEP]", "103": "[MASK]"}


def holds_default(kind: Kind, folder: Path) -> bool:
    try:
        return _has_settings(kind, folder) and digest(folder) == _DIGESTS[kind]
    except (OSError, ValueError, TypeError, KeyError, AttributeError, SafetensorError):
        return False


def digest(folder: Path) -> str:
    """Of the weights, and of how a text becomes tokens."""
    tokenizer = json.loads((folder / TOKENIZER_FILE).read_bytes())
    rules = {key: tokenizer[key] for key in tokenizer.keys() - {"padding", "truncation"}}
    hashed = hashlib.sha256(json.dumps(rules, sort_keys=True).encode())
    with safe_open(folder / CHECKPOINT_FILE, "np") as tensors:
        for name in sorted(tensors.keys()):
            # Older versions of transformers saved this count of the positions.
            if not name.endswith("position_ids"):
                hashed.update(name.encode())
                hashed.update(tensors.get_tensor(name).data)
    return hashed.hexdigest()


def _has_settings(kind: Kind, folder: Path) -> bool:
    allowed = _allowed(kind)
    found = {name: _read(folder / name) or {} for name in allowed}
    modules = _read(folder / "modules.json") or [{"type": "Transformer", "path": ""}]
    paths = ["", "1_Pooling", "2_Normalize"]
    limit = found[_SEQUENCES].get("max_seq_length")
    return (
        [(one["type"].rpartition(".")[2], one["path"]) for one in modules]
        == list(zip(_MODULES[kind], paths, strict=False))
        and (limit or found["tokenizer_config.json"]["model_max_length"]) == MAX_TOKENS[kind]
        and {"model_type", "num_hidden_layers"} <= found["config.json"].keys()
        and all(
            key in _WITHOUT_EFFECT or value in allowed[name].get(key, ())
            for name in allowed
            for key, value in found[name].items()
        )
    )


def _allowed(kind: Kind) -> dict[str, Mapping[str, list[Any]]]:
    """By file and setting, the values that the default model may have."""
    encoder = kind == "encoder"
    output = {
        "method": "forward",
        "method_output_name": "last_hidden_state" if encoder else "logits",
    }
    marks = {key: [token, {"content": token, **_ANY_TOKEN}] for key, token in _MARKS.items()}
    added = {at: {"content": token, "special": True, **_ANY_TOKEN} for at, token in _IDS.items()}
    other_poolings = ("cls_token", "max_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens")
    return {
        "config.json": {
            "add_cross_attention": [False],
            "architectures": [["BertModel" if encoder else "BertForSequenceClassification"]],
            "dtype": ["float32"],
            "hidden_act": ["gelu"],
            "hidden_size": [384],
            "id2label": [{"0": "LABEL_0"}],
            "intermediate_size": [1536],
            "is_decoder": [False],
            "layer_norm_eps": [1e-12],
            "max_position_embeddings": [512],
            "model_type": ["bert"],
            "num_attention_heads": [12],
            "num_hidden_layers": [6],
            "pad_token_id": [0],
            "position_embedding_type": ["absolute"],
            "torch_dtype": ["float32"],
            "type_vocab_size": [2],
            "vocab_size": [30522],
        },
        "config_sentence_transformers.json": {
            "default_prompt_name": [None],
            "model_type": ["SentenceTransformer" if encoder else "CrossEncoder"],
            "prompts": [{}, {"document": "", "query": ""}],
        },
        _SEQUENCES: {
            "do_lower_case": [False],
            "modality_config": [{"text": output}],
            "module_output_name": ["token_embeddings" if encoder else "scores"],
            "transformer_task": ["feature-extraction" if encoder else "sequence-classification"],
        },
        _POOLING: {
            "embedding_dimension": [384],
            "include_prompt": [True],
            "pooling_mode": ["mean"],
            "pooling_mode_lasttoken": [False],
            "pooling_mode_mean_tokens": [True],
            "word_embedding_dimension": [384],
            **{f"pooling_mode_{mode}": [False] for mode in other_poolings},
        },
        "tokenizer_config.json": {
            "added_tokens_decoder": [added],
            "backend": ["tokenizers"],
            "do_basic_tokenize": [True],
            "do_lower_case": [True],
            "extra_special_tokens": [{}],
            "never_split": [None],
            "pad_to_multiple_of": [None],
            "pad_token_type_id": [0],
            "padding_side": ["right"],
            "stride": [0],
            "strip_accents": [None],
            "tokenize_chinese_chars": [True],
            "tokenizer_class": ["BertTokenizer"],
            "truncation_side": ["right"],
            "truncation_strategy": ["longest_first"],
            **marks,
        },
        "special_tokens_map.json": marks,
        "added_tokens.json": {},
        "adapter_config.json": {},
    }


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.exists() else None
