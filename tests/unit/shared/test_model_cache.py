"""Damage to cached models, on tiny files and a loopback stand-in for the hub."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download

from wikifact import model_cache
from wikifact.errors import Unavailable
from wikifact.model_cache import CHECKSUMS_FILE
from wikifact.settings import Settings
from wikifact_cli import doctor
from wikifact_cli.doctor import of_models
from wikifact_embedder.cache import REASON_FILE, export_folder
from wikifact_worker.judges.local.nli import CONVERSION
from wikifact_worker.judges.settings import JudgeSettings

FILES = {"weights.bin": bytes(range(256)) * 8, "config.json": b'{"layers": 2}'}
MODEL, COMMIT = "acme/tiny", "c" * 40


def make(folder):
    for name, content in FILES.items():
        (folder / name).write_bytes(content)


def pad(file):
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def contents(folder):
    return {name: (folder / name).read_bytes() for name in FILES}


@pytest.mark.parametrize("name", [*FILES, CHECKSUMS_FILE])
@pytest.mark.parametrize("damage", [pad, Path.unlink, lambda file: file.write_text("[1]")])
def test_any_damage_is_found_and_rebuilt(tmp_path, name, damage):
    folder = tmp_path / "model"
    model_cache.ensure(folder, make)
    damage(folder / name)
    assert model_cache.flaw(folder)
    model_cache.ensure(folder, make)
    assert (contents(folder), model_cache.flaw(folder)) == (FILES, None)


def test_a_folder_from_before_checksums_is_not_taken_on_trust(tmp_path):
    (folder := tmp_path / "model").mkdir()
    make(folder)
    pad(folder / "weights.bin")
    model_cache.ensure(folder, make)
    assert contents(folder) == FILES


def test_a_sound_folder_is_made_once_for_all(tmp_path):
    folder, made = tmp_path / "model", []

    def ensure(_):
        model_cache.ensure(folder, lambda at: (make(at), made.append(at)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ensure, range(4)))
    (folder / ".DS_Store").touch()
    ensure(None)
    assert len(made) == 1


def test_a_build_that_fails_or_was_killed_leaves_nothing(tmp_path):
    def fail(folder):
        make(folder)
        raise OSError("No space left on device")

    (tmp_path / "model.partial-killed").mkdir()
    with pytest.raises(OSError, match="No space"):
        model_cache.ensure(tmp_path / "model", fail)
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == []


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        content = FILES.get(name, b"")
        as_git = hashlib.sha1(b"blob %d\0%b" % (len(content), content))
        etag = (hashlib.sha256(content) if name.endswith(".bin") else as_git).hexdigest()
        self.send_response(self.server.status if content else 404)
        self.send_header("ETag", f'"{etag}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[::-1] if self.server.garbles else content)

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.garbles = 200, False
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in FILES:
            server.snapshot = Path(hf_hub_download(MODEL, name)).parent
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", [pad, lambda link: link.resolve().unlink()])
def test_a_damaged_download_is_fetched_again(hub, name, damage):
    assert not model_cache.mend_download(hub.snapshot)
    damage(hub.snapshot / name)
    assert model_cache.mend_download(hub.snapshot)
    assert contents(hub.snapshot) == FILES


def test_a_copy_without_links_is_checked_by_known_hashes(hub):
    (weights := hub.snapshot / "weights.bin").unlink()
    weights.write_bytes(bytes(len(FILES["weights.bin"])))
    known = {"weights.bin": hashlib.sha256(FILES["weights.bin"]).hexdigest()}
    assert model_cache.mend_download(hub.snapshot, known)
    assert contents(hub.snapshot) == FILES


@pytest.mark.parametrize(
    ("status", "garbles", "cause"), [(403, False, "cannot be fetched"), (200, True, "even when")]
)
def test_a_download_that_cannot_be_mended_is_refused_each_time(hub, status, garbles, cause):
    pad(hub.snapshot / "config.json")
    hub.status, hub.garbles = status, garbles
    for _ in range(2):
        with pytest.raises(Unavailable, match=f"config.json is damaged.*{cause}"):
            model_cache.mend_download(hub.snapshot)


@pytest.mark.parametrize("serving", [None, MODEL])
def test_doctor_names_the_damaged_file_and_changes_nothing(hub, tmp_path, serving):
    settings = Settings(cache=tmp_path, embedding_model=MODEL, rerank_model="acme/other")
    encoder, judge = export_folder("encoder", MODEL, tmp_path), tmp_path / "models" / CONVERSION

    def check():
        found = of_models(settings, JudgeSettings(), serving)
        return found.level, found.detail

    assert check()[0] == ("ok" if serving else "warning")
    model_cache.ensure(encoder, lambda folder: (folder / REASON_FILE).write_text("No export."))
    model_cache.ensure(export_folder("reranker", "acme/other", tmp_path), make)
    model_cache.ensure(judge, make)
    assert check()[0] == "ok"
    pad(judge / "weights.bin")
    assert check() == check() == ("failed", "the local judge: weights.bin is damaged")
    (judge / CHECKSUMS_FILE).unlink()
    assert check() == ("warning", "cannot be checked, for lack of checksums: the local judge")
    pad(hub.snapshot / "weights.bin")
    assert check() == ("failed", f"{MODEL}: the download of weights.bin is damaged")


def test_doctor_does_not_wait_for_a_disk_that_hangs(tmp_path, monkeypatch):
    freed = threading.Event()
    monkeypatch.setattr(doctor, "_MODEL_SECONDS", 0.05)
    monkeypatch.setattr(model_cache, "flaw", lambda _: freed.wait(30) and None)
    found = of_models(Settings(cache=tmp_path), JudgeSettings(), None)
    freed.set()
    assert (found.level, found.detail.startswith("not checked")) == ("warning", True)
