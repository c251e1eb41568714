"""Another model than a default one, where sentence-transformers is not installed."""

import json
import shlex
import sys

import pytest

from wikifact import model_cache
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_cli.doctor import of_models
from wikifact_embedder import cache, extra
from wikifact_embedder.layout import GRAPH_FILE
from wikifact_embedder.models import Models
from wikifact_worker.judges.settings import JudgeSettings


@pytest.fixture(autouse=True)
def _absent(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)


@pytest.mark.parametrize("setting", ["embedding_model", "rerank_model"])
def test_the_start_and_doctor_name_the_setting_and_the_command(setting, tmp_path):
    problem = f"WIKIFACT_{setting.upper()} is acme/other"
    with pytest.raises(Unavailable, match=rf"{problem}.*wikifact\[models\].*run `.* install .*`"):
        Models(Settings(**{setting: "acme/other"}))
    found = of_models(Settings(cache=tmp_path, **{setting: "acme/other"}), JudgeSettings(), None)
    assert (found.level, found.detail.startswith(problem)) == ("failed", True)
    assert " install " in found.model_dump_json()


def test_an_export_that_is_there_is_used_unless_it_is_damaged(tmp_path):
    folder = cache.export_folder("encoder", "acme/other", tmp_path)
    model_cache.ensure(folder, lambda new: (new / GRAPH_FILE).write_text("graph"))
    assert cache.export_of("encoder", "acme/other", tmp_path) == folder
    (folder / GRAPH_FILE).write_text("giraffe")
    with pytest.raises(Unavailable, match="needs the extra"):
        cache.export_of("encoder", "acme/other", tmp_path)
    # WikiFact 0.1.0 kept no checksums.
    (folder / model_cache.CHECKSUMS_FILE).unlink()
    assert cache.export_of("encoder", "acme/other", tmp_path) == folder


def test_an_export_is_looked_for_where_earlier_releases_left_it(tmp_path):
    folder = cache.export_folder("encoder", "sentence-transformers/all-MiniLM-L6-v2", tmp_path)
    assert folder.name == "all-MiniLM-L6-v2-086b6ef7be24"


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "file:///w.whl", "archive_info": {}}, "file:///w.whl"),
        ({"url": "https://a.test/w", "vcs_info": {"vcs": "git"}}, "git+https://a.test/w"),
        (
            {"url": "file:///w", "vcs_info": {"vcs": "git", "requested_revision": "v1"}},
            "git+file:///w@v1",
        ),
    ],
)
def test_uv_installs_the_extra_from_where_the_program_came(tmp_path, origin, source):
    (tmp_path / "uv-receipt.toml").touch()
    words = shlex.split(extra.install_command(tmp_path, json.dumps(origin)))
    assert (words[:3], words[-1]) == (["uv", "tool", "install"], f"wikifact[models] @ {source}")


def test_pipx_adds_the_library_to_its_environment(tmp_path):
    (tmp_path / "pipx_metadata.json").touch()
    command = extra.install_command(tmp_path, None)
    assert command == f"pipx inject {tmp_path.name} sentence-transformers"
