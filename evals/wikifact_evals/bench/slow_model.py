"""A loopback stand-in for a remote model, and the stream of claims that it answers by rule.

It shows how much waiting the worker hides, and nothing about any model's accuracy.
"""

import json
import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Submission

_SERVICES = ("billing", "search", "mailer", "ledger", "catalog", "checkout", "archive", "routing")
_SETTINGS = (
    *("request timeout", "retry count", "pool size", "batch size", "cache lifetime"),
    *("replica count", "upload limit", "queue depth", "listening port", "log retention"),
)
# A claim's service, setting and value, however the claim or its draft is worded.
STATEMENT = re.compile(rf"({'|'.join(_SERVICES)}) service's ({'|'.join(_SETTINGS)}) is \D*(\d+)")

_BLOCK = re.compile(r"<(\w+) \w+>\n(.*?)\n</\1 ", re.DOTALL)


def stream(count: int, seed: int = 1) -> list[Submission]:
    """Half are new; the rest correct or repeat an earlier one, hold two claims, or lack support."""
    chance = random.Random(seed)
    unused = list(product(_SERVICES, _SETTINGS))
    chance.shuffle(unused)
    values: dict[tuple[str, str], int] = {}

    def new() -> str:
        return change(unused.pop() if unused else known())

    def known() -> tuple[str, str]:
        return chance.choice(list(values))

    def change(subject: tuple[str, str]) -> str:
        values[subject] = chance.randrange(2, 9_000)
        return say(subject)

    def say(subject: tuple[str, str]) -> str:
        return f"The {subject[0]} service's {subject[1]} is {values[subject]}."

    claims = []
    for number in range(count):
        roll = chance.random() if values else 0
        quote = None
        if roll < 0.5:
            text = new()
        elif roll < 0.7:
            text = change(known())
        elif roll < 0.8:
            text = say(known())
        elif roll < 0.9:
            text = f"{new()} {new()}"
        else:
            text, quote = say(known()), "Nothing was found."
        said = Evidence(kind="user", ref=f"chat, turn {number}", text=quote or text)
        claims.append(Submission(claim=text, evidence=[said]))
    return claims


def reply(question: str, shown: dict[str, str]) -> dict[str, object]:
    def subjects(label: str) -> list[tuple[str, str]]:
        return [found[:2] for found in STATEMENT.findall(shown[label])]

    fields: dict[str, object]
    match question:
        case "draft":
            # Reworded, as a real model's drafts often are.
            return {"text": shown["claim"].replace(" is ", " is set to "), "sure": True}
        case "claim_check":
            parts = re.split(r"(?<=\.) ", shown["claim"])
            fields = {"kind": "compound" if len(parts) > 1 else "fact", "parts": parts}
        case "scope_match":
            facts = [label for label in shown if label.startswith("fact_")]
            same = [label for label in facts if subjects(label) == subjects("claim")]
            fields = {"matches": [int(label.removeprefix("fact_")) for label in same]}
        case "open_question":
            choice = {"support": "unclear", "relation": "both", "changed": "holds"}[shown["kind"]]
            return {"reason": "By rule.", "choice": choice, "text": "", "sure": False}
        case "support":
            stated = shown["claim"] in shown["user_1"]
            fields = {"verdict": "supported" if stated else "insufficient"}
        case _:
            old, new = (STATEMENT.findall(text) for text in shown.values())
            rivals = [found[:2] for found in old] == [found[:2] for found in new]
            relation = "repeat" if old == new else "contradict" if rivals else "unrelated"
            fields = {"relation": relation}
    return {"reason": "By rule.", **fields, "sure": True}


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def slow_model(seconds: float) -> Iterator[dict[str, str]]:
    """Yield the variables that make it a worker's judge."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            question = call["response_format"]["json_schema"]["name"]
            answer = reply(question, dict(_BLOCK.findall(call["messages"][-1]["content"])))
            choice = {"message": {"content": json.dumps(answer)}, "finish_reason": "stop"}
            time.sleep(seconds)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *_: object) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {
                "WIKIFACT_JUDGE": "model",
                "WIKIFACT_JUDGE_PROVIDER": "openai",
                "WIKIFACT_JUDGE_URL": f"http://127.0.0.1:{server.server_port}/v1",
                "WIKIFACT_JUDGE_MODEL": "stand-in",
                # So that none of the user's own settings sends a key here, or names a paid model.
                **{f"WIKIFACT_JUDGE_{name}": "" for name in ("API_KEY", "MODEL_FOR")},
            }
        finally:
            server.shutdown()
