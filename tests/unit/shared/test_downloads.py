"""A pinned model's download, from a hub on loopback."""

import errno
import hashlib
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from wikifact import downloads, progress
from wikifact.errors import DiskFull, Unavailable
from wikifact.pinned_models import File, PinnedModel

WEIGHTS, WORDS = random.Random(1).randbytes(300_000), b'{"words": []}'
FILES = {"model.safetensors": WEIGHTS, "tokenizer.json": WORDS}
MODEL = PinnedModel(
    title="the tiny model",
    name="acme/tiny",
    revision="c" * 40,
    files=(
        File("model.safetensors", len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest()),
        File("tokenizer.json", len(WORDS), hashlib.sha1(b"blob 13\0" + WORDS).hexdigest()),
    ),
    conversion="tiny-1",
    converted_size=len(WEIGHTS),
)


class Hub(BaseHTTPRequestHandler):
    """Sends the weights from another address, as the real one does."""

    def do_GET(self):
        hub = self.server
        if self.path.endswith(f"/acme/tiny/resolve/{MODEL.revision}/model.safetensors"):
            return self.answer(302, b"", Location="/cdn")
        if self.path != "/cdn" and not self.path.endswith("//hub.invalid/cdn"):
            return self.answer(200, WORDS)
        asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
        hub.asked.append(asked)
        start = asked if hub.honours_range else 0
        status = hub.statuses.pop(0) if hub.statuses else 206 if start else 200
        return self.answer(status, hub.weights[start:], hub.cuts.pop(0) if hub.cuts else None)

    def answer(self, status, content, cut=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(content)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[:cut])
        if cut is not None:
            self.server.may_hang_up.wait(60)

    def log_message(self, *_):
        pass


def point_at(url, monkeypatch):
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", url)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.weights, hub.honours_range = WEIGHTS, True
        hub.asked, hub.cuts, hub.statuses = [], [], []
        hub.url, hub.may_hang_up = f"http://127.0.0.1:{hub.server_port}", threading.Event()
        hub.may_hang_up.set()
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        point_at(hub.url, monkeypatch)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "PAUSES_AT_FIRST", (0,))
        monkeypatch.setattr(downloads, "PAUSES_LATER", (0, 0))
        yield hub
        hub.may_hang_up.set()
        hub.shutdown()


def copy(originals, folder):
    for name, original in originals.items():
        shutil.copyfile(original, folder / name)


def fetched(tmp_path, convert=copy):
    folder = downloads.converted(MODEL, tmp_path / "cache", convert)
    return {name: (folder / name).read_bytes() for name in FILES}


def left(tmp_path):
    return downloads.left_to_fetch(MODEL, tmp_path / "cache") - len(WORDS)


def fill_hub_cache(tmp_path, weights):
    snapshot = tmp_path / "hub" / "models--acme--tiny" / "snapshots" / MODEL.revision
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").write_bytes(weights)
    (snapshot / "tokenizer.json").write_bytes(WORDS)
    return snapshot / "model.safetensors"


def test_only_the_conversion_is_kept_and_it_is_made_once(hub, tmp_path):
    assert fetched(tmp_path) == fetched(tmp_path) == FILES
    assert hub.asked == [0]
    assert [one.name for one in (tmp_path / "cache" / "models").glob("*/")] == ["tiny-1"]
    assert not (tmp_path / "hub").exists()


def test_a_damaged_conversion_is_fetched_and_made_again(hub, tmp_path):
    fetched(tmp_path)
    (MODEL.folder(tmp_path / "cache") / "model.safetensors").write_bytes(bytes(len(WEIGHTS)))
    assert fetched(tmp_path) == FILES


def test_dropped_connections_go_on_from_the_bytes_that_came(hub, tmp_path):
    hub.cuts = [50_000] * 4
    assert fetched(tmp_path) == FILES
    assert hub.asked == [0, 50_000, 100_000, 150_000, 200_000]


@pytest.mark.parametrize("seed", range(8))
def test_any_drops_give_the_right_bytes_whether_or_not_ranges_are_honoured(hub, tmp_path, seed):
    hub.honours_range = seed % 2
    hub.cuts = sorted(random.Random(seed).sample(range(1, 90_000), 3))
    assert fetched(tmp_path) == FILES
    assert hub.asked.count(0) == 1


def test_a_server_that_never_gets_further_is_given_up_on_and_the_bytes_stay(hub, tmp_path):
    hub.honours_range, hub.cuts = False, [70_000] * 3
    with pytest.raises(Unavailable, match=r"Cannot download the tiny model.*next start goes on"):
        fetched(tmp_path)
    assert left(tmp_path) == 230_000


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_start_that_was_ended_goes_on_from_its_bytes(hub, tmp_path, ending):
    hub.cuts = [100_000]
    hub.may_hang_up.clear()
    program = (
        "import pickle, signal, sys; from wikifact.downloads import converted;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "converted(*pickle.load(sys.stdin.buffer), print)"
    )
    variables = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"}
    env = os.environ | variables | {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=env) as child:
        child.stdin.write(pickle.dumps((MODEL, tmp_path / "cache")))
        child.stdin.close()
        while left(tmp_path) > 210_000:
            assert child.poll() is None
            time.sleep(0.02)
        child.send_signal(ending)
    assert fetched(tmp_path) == FILES
    assert hub.asked[0] == 0
    assert 90_000 <= hub.asked[1] <= 100_000


def test_a_conversion_that_was_cut_off_needs_no_new_download(hub, tmp_path):
    def interrupted(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetched(tmp_path, interrupted)
    assert (fetched(tmp_path), hub.asked) == (FILES, [0])


def test_wrong_bytes_are_never_converted_or_kept(hub, tmp_path):
    hub.weights = WEIGHTS[::-1]
    with pytest.raises(Unavailable, match=r"model\.safetensors .* wrong bytes .*HF_ENDPOINT"):
        fetched(tmp_path, lambda *_: pytest.fail("converted"))
    assert left(tmp_path) == len(WEIGHTS)


def test_a_damaged_start_of_a_file_is_fetched_again(hub, tmp_path):
    (folder := tmp_path / "cache" / "models" / "tiny-1.download").mkdir(parents=True)
    (folder / MODEL.files[0].hash).write_bytes(bytes(1000))
    assert (fetched(tmp_path), hub.asked) == (FILES, [1000, 0])


def test_a_sign_in_page_is_not_taken_for_the_start_of_the_file(hub, tmp_path):
    hub.weights = b"<html>Sign in</html>"
    with pytest.raises(Unavailable, match="the answer has 20 bytes"):
        fetched(tmp_path)
    assert left(tmp_path) == len(WEIGHTS)


def test_a_busy_hub_is_asked_again_and_a_refusal_is_named(hub, tmp_path):
    hub.statuses = [503, 403]
    with pytest.raises(Unavailable, match="HTTP status 403"):
        fetched(tmp_path)


def test_no_network_is_named_with_the_size(hub, tmp_path):
    hub.shutdown()
    hub.socket.close()
    with pytest.raises(Unavailable, match=r"acme/tiny \(1 MB\), from http://127.* the network"):
        fetched(tmp_path)


def test_a_proxy_is_used(hub, tmp_path, monkeypatch):
    point_at("http://hub.invalid", monkeypatch)
    monkeypatch.setenv("http_proxy", hub.url)
    assert fetched(tmp_path) == FILES


def test_offline_mode_asks_nothing_and_uses_the_hubs_cache(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(Unavailable, match="HF_HUB_OFFLINE is set"):
        fetched(tmp_path)
    theirs = fill_hub_cache(tmp_path, WEIGHTS)
    assert (fetched(tmp_path), hub.asked, theirs.read_bytes()) == (FILES, [], WEIGHTS)


def test_a_damaged_file_in_the_hubs_cache_is_neither_used_nor_touched(hub, tmp_path):
    theirs = fill_hub_cache(tmp_path, WEIGHTS[::-1])
    assert (fetched(tmp_path), theirs.read_bytes()) == (FILES, WEIGHTS[::-1])


def test_a_disk_that_is_too_small_is_refused_before_any_download(hub, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(DiskFull, match="disk full: 22 MB are needed for the tiny model, and 1 MB"):
        fetched(tmp_path)
    assert hub.asked == []


def test_a_disk_that_fills_is_named(hub, tmp_path):
    def fill(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(DiskFull, match=r"disk full: the tiny model needs .* WIKIFACT_CACHE"):
        fetched(tmp_path, fill)


def test_each_step_is_reported_while_it_lasts(hub, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(downloads.watchdog, "progress", lambda: seen.append(progress.current()))
    fetched(tmp_path, lambda *given: (copy(*given), seen.append(progress.current())))
    assert seen[0] == "downloading the tiny model: 0% of 1 MB"
    assert seen[-2].endswith(("99% of 1 MB", "100% of 1 MB"))
    assert (seen[-1], progress.current()) == ("converting the tiny model", "")
