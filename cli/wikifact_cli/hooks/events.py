"""What an agent program tells a hook, and how the hook replies."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wikifact_cli.checkout.identity import Project, UnknownWiki
from wikifact_cli.hooks import environment
from wikifact_cli.hooks.state import Notes

# Empty when the hook has nothing to say.
Reply = dict[str, Any]

WRITING_TOOL = re.compile(r"mcp__[\w-]*wikifact[\w-]*__(submit|ingest|review)")


@dataclass
class Event:
    fields: dict[str, Any]
    codex: bool = False

    def text(self, field: str) -> str:
        value = self.fields.get(field)
        return value if isinstance(value, str) else ""

    @property
    def name(self) -> str:
        return self.text("hook_event_name")

    @property
    def cwd(self) -> Path:
        return Path(self.text("cwd")).absolute()

    @property
    def started_in(self) -> Path:
        """Unlike cwd, this stays put when the agent changes directory."""
        given = None if self.codex else os.environ.get("CLAUDE_PROJECT_DIR")
        return Path(given) if given else self.cwd

    @cached_property
    def project(self) -> Project:
        """Raises UnknownWiki. A session asks the gateway once, and its prompts remember."""
        fresh = self.name == "SessionStart"
        project = Project.at(self.started_in, environment.wait_seconds(), fresh)
        if not project.confirmed:
            raise UnknownWiki
        return project

    @cached_property
    def notes(self) -> Notes:
        """A subagent has a conversation of its own."""
        return Notes(self.text("session_id"), self.text("agent_id"))

    @property
    def conversation(self) -> str | None:
        from wikifact_cli.conversation import identify

        session = self.text("session_id")
        return identify(session, self.text("agent_id")) if session else None

    def reply(self, **fields: object) -> Reply:
        return {"hookSpecificOutput": {"hookEventName": self.name, **fields}}
