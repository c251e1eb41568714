"""Events, transcripts and commits for the tests of the hooks."""

import json
import subprocess
from pathlib import Path

SUBMIT = "mcp__plugin_wikifact_wikifact__submit"
PROMPT = "How long is the checkout timeout?"
SUBAGENT = {"agent_id": "a1b2c3", "agent_type": "general-purpose"}


def git(*arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *who, *arguments], text=True).strip()


def commit():
    git("commit", "--allow-empty", "-m", "Change")
    return git("rev-parse", "HEAD")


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
