"""Runs the real Claude Code, from the claude-agent-sdk package, against a scripted loopback API.

A script maps a word of an agent's first prompt to that agent's turns. A turn is a text, or a
list of tool calls. Its last turn is repeated for as long as the agent is asked.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from itertools import count
from pathlib import Path

CLAUDE = distribution("claude-agent-sdk").locate_file("claude_agent_sdk/_bundled/claude")
_ids = count(1)


def call(tool, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def claude_environment(home, api):
    return {
        "ANTHROPIC_BASE_URL": api.url,
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": str(home),
        "TMPDIR": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "ANTHROPIC_API_KEY": "made-up-key-for-the-loopback-server",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def claude(home, *arguments, api=None, cwd=None, env=None):
    """Inherits no variable, so it sees neither the developer's account nor their settings."""
    if api is None:
        # Even commands that need no model would otherwise wait on the real API.
        with AgentApi({}) as idle:
            return claude(home, *arguments, api=idle, cwd=cwd, env=env)
    done = subprocess.run(
        [CLAUDE, *map(str, arguments)],
        cwd=cwd or home,
        env=claude_environment(home, api) | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


class AgentApi(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = script
        self.requests = {agent: [] for agent in script}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def seen(self, agent, request=-1):
        """All the text in the messages of one of the agent's requests."""
        return "\n".join(_strings(self.requests[agent][request]["messages"]))

    def turn(self, request):
        first = json.dumps(request["messages"][0])
        agent = next((word for word in self.script if word in first), None)
        # Titles and summaries are asked for without tools.
        if agent is None or not request.get("tools"):
            return "Nothing."
        self.requests[agent].append(request)
        turns = self.script[agent]
        return turns[min(len(self.requests[agent]), len(turns)) - 1]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _events(model, turn):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": model}
    yield "message_start", {"message": message | {"content": [], "usage": usage}}
    said = isinstance(turn, str)
    for index, block in enumerate([turn] if said else turn):
        if said:
            empty, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": block}
        else:
            empty = block | {"id": f"toolu_{next(_ids)}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield "content_block_start", {"index": index, "content_block": empty}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    stop = {"stop_reason": "end_turn" if said else "tool_use"}
    yield "message_delta", {"delta": stop, "usage": usage}
    yield "message_stop", {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not request.get("stream"):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for name, data in _events(request["model"], self.server.turn(request)):
            self.wfile.write(
                f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n".encode()
            )
        return None

    def log_message(self, *_):
        pass
