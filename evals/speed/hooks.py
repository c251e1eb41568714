"""How long each hook keeps an agent waiting: `python -m evals.speed.hooks`.

Each run is a new `wikifact hook` process in a new conversation. A stand-in gateway answers at
once, so the figures are the hooks' own cost, git included.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from wikifact_cli.checkout.identity import Repository
from wikifact_evals.measuring import run_timed
from wikifact_evals.scratch import free_port, git

_EVENTS = (
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "SubagentStop",
)
_CALLS: dict[str, dict[str, object]] = {
    "PostToolUse": {"tool_name": "Read", "tool_input": {"file_path": "app.py"}},
    "PostToolUseFailure": {"tool_name": "Bash", "error": "Exit code 1\nKeyError: 'region'"},
}
_TURN = [
    {"type": "user", "message": {"role": "user", "content": "No, we use pnpm here."}},
    {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Read"}]}},
    {"type": "user", "message": {"content": [{"type": "tool_result", "content": "line\n" * 800}]}},
]


class _Gateway(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"wikis": [], "hits": []}')

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        if not self.path.endswith("/checkouts"):
            self.do_GET()
            return
        self.send_response(200)
        self.end_headers()
        found = Repository("shop", "shop", ["shop"], recorded=True)
        self.wfile.write(json.dumps(found._asdict()).encode())

    def log_message(self, *_: object) -> None:
        pass


def main(runs: Annotated[int, typer.Option(min=1, help="Runs of each hook.")] = 15) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadingHTTPServer(("127.0.0.1", 0), _Gateway) as gateway,
        socket.create_server(("127.0.0.1", 0), backlog=1_000) as silent,
    ):
        threading.Thread(target=gateway.serve_forever, daemon=True).start()
        folder = Path(scratch)
        fields = _project(folder)
        ports = {"up": gateway.server_port, "down": free_port(), "hangs": silent.getsockname()[1]}
        print(f"{'wiki':6}{'hook':20}{'median ms':>10}{'CPU ms':>8}{'max ms':>8}")
        _report(
            "", "(bare Python)", [_run([sys.executable, "-c", ""], "", {}) for _ in range(runs)]
        )
        for state, port in ports.items():
            env = {
                "PATH": os.environ["PATH"],
                "WIKIFACT_HOME": str(folder / state),
                "WIKIFACT_URL": f"http://127.0.0.1:{port}",
            }
            for name in _EVENTS:
                event = {**fields, **_CALLS.get(name, {}), "hook_event_name": name}
                timed = [_time({**event, "session_id": f"{name}{n}"}, env) for n in range(runs)]
                _report(state, name, timed)
        gateway.shutdown()


def _report(state: str, name: str, timed: list[tuple[float, float]]) -> None:
    wall, cpu = zip(*timed, strict=True)
    print(f"{state:6}{name:20}{median(wall):10.0f}{median(cpu):8.0f}{max(wall):8.0f}")


def _project(folder: Path) -> dict[str, object]:
    """A checkout on a feature branch and a transcript of 1 MB, as the fields of any event."""
    for step in ("init -b main", "commit --allow-empty -m Start", "switch -q -c topic"):
        git(folder, *step.split())
    transcript = folder / "transcript.jsonl"
    transcript.write_text("".join(json.dumps(entry) + "\n" for entry in _TURN) * 200)
    return {
        "cwd": str(folder),
        "prompt": "How long is the checkout service's timeout?",
        "tool_name": "mcp__wikifact__submit",
        "tool_input": {"evidence": [{"kind": "file", "ref": "app.py:1", "text": "TIMEOUT = 30"}]},
        "agent_type": "general-purpose",
        "transcript_path": str(transcript),
        "agent_transcript_path": str(transcript),
    }


def _time(event: dict[str, object], env: dict[str, str]) -> tuple[float, float]:
    # Each Stop is the ordinary one, which lets the agent go and scans for corrections.
    event = {**event, "stop_hook_active": event["hook_event_name"] == "Stop"}
    command = [str(Path(sys.executable).with_name("wikifact")), "hook", "claude"]
    return _run(command, json.dumps(event), env)


def _run(command: list[str], given: str, env: dict[str, str]) -> tuple[float, float]:
    """Wall and CPU milliseconds."""
    done, wall, cpu = run_timed(command, input=given, env=env, stderr=subprocess.PIPE)
    if done.returncode or done.stderr:
        sys.exit(f"A hook failed: {done.stderr}")
    return wall * 1000, cpu * 1000


if __name__ == "__main__":
    typer.run(main)
