"""Events, transcripts and commits for the tests of the hooks."""

import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from wikifact.domain.views import Hit

SUBMIT = "mcp__plugin_wikifact_wikifact__submit"
PROMPT = "How long is the checkout timeout?"
SUBAGENT = {"agent_id": "a1b2c3", "agent_type": "general-purpose"}


def git(*arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *who, *arguments], text=True).strip()


def commit():
    git("commit", "--allow-empty", "-m", "Change")
    return git("rev-parse", "HEAD")


def hit(number=1, **changes):
    fields = {
        "id": f"f_{number:012}",
        "text": f"Fact number {number} holds.",
        "status": "active",
        "confidence": 0.9,
        "version": 1,
        "reason": None,
        "source": "config.py:3",
        "checked_at": datetime(2026, 3, 1, tzinfo=UTC),
        "replaced_by": None,
        "score": 1,
        "relevant": True,
    }
    return Hit(**fields | changes).model_dump(mode="json")


def told(hook, name="UserPromptSubmit", prompt=PROMPT, **fields):
    return hook(name, prompt=prompt, **fields).get("additionalContext", "")


def stamped(hook, evidence):
    reply = hook("PreToolUse", tool_name=SUBMIT, tool_input={"claim": "X.", "evidence": evidence})
    assert reply.keys() <= {"updatedInput"}
    return reply and reply["updatedInput"]["evidence"]


def used(tool, **arguments):
    block = {"type": "tool_use", "name": tool, "input": arguments}
    return {"type": "assistant", "message": {"content": [block]}}


def transcript(*entries, path="../talk.jsonl"):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return str(path)


WORK = [used("Read", file_path="config.py")] * 5
