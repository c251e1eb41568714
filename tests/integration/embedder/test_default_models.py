"""The default models, built without torch, against sentence-transformers and stored vectors."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from conftest import wait_until
from wikifact import downloads, model_cache
from wikifact.errors import Unavailable
from wikifact.pinned_models import ENCODER, RERANKER
from wikifact.settings import Settings
from wikifact_embedder import cache, defaults, models, rounding
from wikifact_embedder.layout import TABLE_FILE
from wikifact_embedder.models import Models

# What WikiFact 0.1.0 and 0.3.0 both sent to be stored.
RELEASED = json.loads((Path(__file__).parents[2] / "fixtures" / "vectors-1.json").read_bytes())
QUESTION = "when do we deploy"
TEXTS = [
    "Deploys happen on Tuesdays, after the release manager has signed the change log.",
    *("x", "", " \n", "\x00", "before [SEP] after [PAD] [CLS]", "a" * 200),
    *("ÉTÉ 🙂 \x00 日本語のテキスト", "Кэш очищается ночью", "الفواتير تُحفظ", "चालान 한국어"),
    "The cache is emptied at night. " * 200,
    *(f"Shard {n} holds {'old ' * n}orders." for n in range(20)),
]


@pytest.fixture(scope="module")
def originals():
    from wikifact_embedder.original import Original

    return {kind: Original(kind, model.name) for kind, model in defaults.PINNED.items()}


@pytest.fixture(scope="module")
def served():
    return Models(Settings())


@pytest.fixture(scope="module")
def saved(originals, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    for kind, original in originals.items():
        original.model.save(str(folder / kind))
    return folder


def test_documents_equal_those_of_sentence_transformers_alone_and_in_batches(originals):
    encoder = models.load("encoder", ENCODER.name, Settings())
    expected = originals["encoder"].run("document", TEXTS, None)
    alone = np.concatenate([encoder.run("document", [text], None) for text in TEXTS[:7]])
    assert np.abs(alone - expected[:7]).max() < 1e-5
    assert np.abs(encoder.run("document", TEXTS, None) - expected).max() < 1e-5


def test_vectors_that_earlier_releases_stored_stay_valid(served):
    assert served.name == RELEASED["model"]
    made = served.run("document", list(RELEASED["vectors"]), None)
    assert np.abs(np.array(made) - list(RELEASED["vectors"].values())).max() < 1e-5


def test_a_query_is_close_to_its_exact_vector(originals):
    made = models.load("encoder", ENCODER.name, Settings()).run("query", TEXTS, None)
    cosines = (made * originals["encoder"].run("query", TEXTS, None)).sum(axis=1)
    # The rounding of the weights differs a little with the machine that converts them.
    assert cosines.min() > 0.9985
    assert np.median(cosines) > 0.9995


def test_a_score_is_close_to_the_originals_and_the_same_in_any_company(originals, served):
    texts = [*TEXTS[:14], "We deploy often.", "Deployment is slow."]
    together = np.array(served.run("rerank", texts, QUESTION))
    expected = originals["reranker"].run("rerank", texts, QUESTION)
    assert np.abs(together - expected).max() < 0.05
    # Most scores are near 0, where any two would be that close.
    assert np.abs(np.log(together / expected)).max() < 0.3
    assert served.run("rerank", texts[:1], QUESTION)[0] == together[0]


def test_the_reranker_is_in_memory_only_while_it_is_used(monkeypatch):
    monkeypatch.setattr(models, "IDLE_SECONDS", 0.05)
    reranker = models.load("reranker", RERANKER.name, Settings())
    assert reranker.loaded is None
    first = reranker.run("rerank", TEXTS[:1], QUESTION)
    wait_until(lambda: reranker.loaded is None)
    assert reranker.run("rerank", TEXTS[:1], QUESTION) == first


def test_a_file_that_is_overwritten_while_serving_gives_no_wrong_vector(
    served, tmp_path, monkeypatch
):
    sound, folder = ENCODER.folder(Settings().cache), ENCODER.folder(tmp_path)
    shutil.copytree(sound, folder)
    encoder = models.load("encoder", ENCODER.name, Settings(cache=tmp_path))
    expected = encoder.run("document", TEXTS[:1], None)

    def copy(*_):
        model_cache.ensure(folder, lambda new: shutil.copytree(sound, new, dirs_exist_ok=True))
        return folder

    monkeypatch.setattr(downloads, "converted", copy)
    with (folder / TABLE_FILE).open("r+b") as table:
        table.write(bytes(10_000_000))
    assert np.array_equal(encoder.run("document", TEXTS[:1], None), expected)
    shutil.rmtree(folder)
    assert np.array_equal(encoder.run("document", TEXTS[:1], None), expected)


def test_a_saved_copy_is_converted_offline_and_served_without_heavy_libraries(saved, tmp_path):
    script = (
        "import sys; from wikifact.settings import Settings; from wikifact_embedder import models;"
        "encoder = models.load('encoder', sys.argv[1], Settings());"
        "print(encoder.run('document', ['x'], None)[0].tolist());"
        "sys.exit(str({'onnx', 'huggingface_hub', 'httpx2'} & set(sys.modules) or '') or None)"
    )
    for library in ("torch", "transformers", "sentence_transformers"):
        (tmp_path / f"{library}.py").write_text("raise ImportError")
    env = os.environ | {"WIKIFACT_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *sys.path])
    vector = subprocess.check_output([sys.executable, "-c", script, saved / "encoder"], env=env)
    assert np.abs(np.array(json.loads(vector)) - RELEASED["vectors"]["x"]).max() < 1e-5


@pytest.mark.parametrize("kind", ["encoder", "reranker"])
def test_a_default_model_is_known_by_each_name_and_in_each_form(saved, kind):
    name, other = defaults.PINNED[kind].name, "reranker" if kind == "encoder" else "encoder"
    forms = [
        name,
        name.lower(),
        name.partition("/")[2],
        cache.download_of(kind, name),
        saved / kind,
    ]
    assert [defaults.is_default(kind, str(form)) for form in forms] == [True] * 5
    assert [defaults.is_default(other, str(form)) for form in forms] == [False] * 5
    assert not defaults.is_default(kind, name.replace("L6", "L12"))


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("config.json", {"hidden_act": "relu"}),
        ("config.json", {"a_new_setting": 1}),
        ("1_Pooling/config.json", {"pooling_mode": "cls"}),
        ("sentence_bert_config.json", {"max_seq_length": 128}),
        ("tokenizer_config.json", {"model_max_length": 512}),
        ("tokenizer_config.json", {"do_lower_case": False}),
        ("config_sentence_transformers.json", {"prompts": {"query": "query: "}}),
        ("tokenizer.json", {"normalizer": None}),
        ("modules.json", b"[1]"),
        ("config.json", b"{"),
        ("model.safetensors", b"no weights"),
        ("model.safetensors", None),
    ],
)
def test_a_copy_that_would_answer_otherwise_is_another_model(saved, tmp_path, file, change):
    folder = shutil.copytree(saved / "encoder", tmp_path / "copy", copy_function=os.symlink)
    assert defaults.is_default("encoder", str(folder))
    content = (folder / file).read_bytes()
    (folder / file).unlink()
    if isinstance(change, dict):
        change = json.dumps(json.loads(content) | change).encode()
    (folder / file).write_bytes(change or content[:-4] + bytes(4))
    assert not defaults.is_default("encoder", str(folder))


def test_a_conversion_that_fails_says_so(tmp_path):
    originals = dict.fromkeys(("model.safetensors", "tokenizer.json"), tmp_path / "absent")
    with pytest.raises(Unavailable, match="conversion of the reranker ended with status 1"):
        defaults._convert("reranker", originals, tmp_path)


@pytest.mark.parametrize("seed", range(5))
def test_rounding_overflows_no_pair_of_products_and_beats_the_nearest_level(seed):
    numbers = np.random.default_rng(seed)
    inputs = numbers.normal(size=(500, 8)) @ numbers.normal(size=(8, 64))
    weight = numbers.normal(size=(64, 16))
    levels, scales = rounding.to_bytes(weight, inputs.T @ inputs)
    pairs = levels.astype(int).reshape(32, 2, 16)
    for same_sign in (pairs.clip(min=0), pairs.clip(max=0)):
        assert np.abs(255 * same_sign.sum(axis=1)).max() < 2**15
    ours, nearest = (
        np.linalg.norm(inputs @ (one * scales - weight))
        for one in (levels, np.rint(weight / scales))
    )
    assert ours < nearest * 0.7
