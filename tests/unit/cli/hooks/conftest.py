"""The hooks as an agent program calls them, with real git and a stand-in for the gateway."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from hook_rig import commit, git
from wikifact_cli import hooks
from wikifact_cli.checkout.identity import Repository


class Gateway(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self)
        server.may_answer.wait()
        self.send_response(server.status)
        self.send_header("location", "/elsewhere")
        self.end_headers()
        body = {"wikis": [{"name": "acme-shop"}], "hits": server.hits}
        body["questions"] = server.questions
        self.wfile.write(server.body or json.dumps(body).encode())

    def do_POST(self):
        self.sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("/search"):
            return self.do_GET()
        self.send_response(200)
        self.end_headers()
        if self.path.endswith("/checkouts"):
            wiki, names = self.sent["wiki"] or self.sent["proposed"][0], self.sent["names"]
            found = Repository(wiki, names[0], names, recorded=True)
            self.wfile.write(json.dumps(found._asdict()).encode())
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as server:
        server.asked, server.hits, server.status, server.body = [], [], 200, None
        server.questions = []
        server.may_answer = threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("WIKIFACT_URL", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture
def hook(tmp_path, monkeypatch, capsys, gateway):
    """Sends an event from a repository on main, and returns the reply without its wrapper."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WIKIFACT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WIKIFACT_HOOK_WAIT_SECONDS", "30")
    monkeypatch.setenv("WIKIFACT_HOOK_VERIFY_MINUTES", "0")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    git("init", "--initial-branch=main", tmp_path / "shop")
    monkeypatch.chdir(tmp_path / "shop")
    git("remote", "add", "origin", "https://user:password@example.com/acme/shop.git")
    commit()

    def send(name, program="claude", **fields):
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(Path.cwd()), **fields}
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        assert hooks.main([program]) == 0
        printed = capsys.readouterr()
        assert printed.err == ""
        reply = json.loads(printed.out or "{}")
        inner = reply.pop("hookSpecificOutput", {"hookEventName": name})
        assert inner.pop("hookEventName") == name
        return reply | inner

    return send
