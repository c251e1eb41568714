"""The ONNX exports against the models that they are made from, and the embedder's lanes."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wikifact import service
from wikifact.embedding import Embedder
from wikifact.errors import Unavailable
from wikifact.heartbeat import Heartbeat
from wikifact.settings import Settings
from wikifact_embedder import cache, models
from wikifact_embedder.exported import Exported
from wikifact_embedder.layout import QUERY_GRAPH_FILE
from wikifact_embedder.server import Server

TEXTS = ["Deploys happen on Tuesdays, after the release manager has signed the change log."]


@pytest.fixture(scope="module")
def original():
    from wikifact_embedder.original import Original

    return Original("encoder", Settings().embedding_model)


def test_a_models_prompts_survive_its_export(original, tmp_path, monkeypatch):
    from wikifact_embedder import export

    monkeypatch.setattr(original.model, "prompts", {"query": "query: ", "document": "passage: "})
    export.export("encoder", original, tmp_path)
    query, document = (Exported(tmp_path).run(t, TEXTS, None) for t in ("query", "document"))
    assert np.abs(document - original.run("document", TEXTS, None)).max() < 1e-5
    assert (query * original.run("query", TEXTS, None)).sum() > 0.999
    assert (query * document).sum() < 0.99
    assert (tmp_path / QUERY_GRAPH_FILE).exists()


def test_a_model_whose_export_differs_is_served_by_sentence_transformers(
    original, tmp_path, monkeypatch, caplog
):
    # Leaving the prompt out of the mean takes an input that the export does not have.
    monkeypatch.setattr(original.model, "prompts", {"query": "query: "})
    monkeypatch.setattr(original.model[1], "include_prompt", False)
    original.model.save(str(tmp_path / "model"))
    name, settings = str(tmp_path / "model"), Settings(cache=tmp_path / "cache")
    served = models.load("encoder", name, settings)
    assert not isinstance(served, Exported)
    assert "runs on torch" in caplog.text
    assert np.allclose(
        served.run("query", ["a"], None), original.run("query", ["a"], None), atol=1e-5
    )

    tried = []

    def crash(*arguments):
        tried.append(arguments)
        raise subprocess.CalledProcessError(-9, "export")

    monkeypatch.setattr(cache, "_export", crash)
    assert (cache.export_of("encoder", name, settings.cache), len(tried)) == (None, 0)
    (tmp_path / "model" / "modules.json").touch()
    assert (cache.export_of("encoder", name, settings.cache), len(tried)) == (None, 1)


def test_a_model_that_cannot_be_loaded_is_named_and_leaves_nothing_in_the_cache(tmp_path):
    with pytest.raises(Unavailable, match=r"absent.*WIKIFACT_EMBEDDING_MODEL"):
        cache.export_of("encoder", str(tmp_path / "absent"), tmp_path)
    assert [path for path in (tmp_path / "models").iterdir() if path.is_dir()] == []


def test_a_query_waits_behind_neither_documents_nor_reranking(backing):
    redis = service.open_redis(backing)
    redis.connection_pool.connection_kwargs["db"] = 2
    busy, released, stopped = threading.Barrier(3), threading.Event(), threading.Event()

    def run(task, texts, _query):
        if task != "query":
            busy.wait(30)
            released.wait(30)
        return [[1.0]] * len(texts)

    heartbeat, embedder = Heartbeat(redis, "embedder"), Embedder(redis)
    with redis, heartbeat.beating(), ThreadPoolExecutor(3) as pool:
        heartbeat.report(ok=True, detail="slow")
        pool.submit(Server(redis, "slow", run).serve, stopped)
        try:
            slow = [
                pool.submit(embedder.documents, ["a"]),
                pool.submit(embedder.rerank, "q", ["a"]),
            ]
            busy.wait(30)
            assert embedder.query("q").values == [1.0]
            assert not any(call.done() for call in slow)
        finally:
            released.set()
            stopped.set()
