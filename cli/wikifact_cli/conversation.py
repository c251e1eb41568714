"""The id of an agent's conversation, which keeps it from approving its own claim.

Uses only the standard library, so that hooks can import it.
"""

import hashlib
import json
import os


def identify(session: str, agent: str = "") -> str:
    """A digest, so that the wiki never holds the id by which a session can be resumed."""
    return hashlib.sha256(json.dumps([session, agent]).encode()).hexdigest()[:16]


def current() -> str | None:
    """That of the agent whose shell runs this command, or None at a person's terminal.

    It equals the hook's id for the main agent. Claude Code gives a subagent's shell the same
    variable, so there a subagent counts as the main agent.
    """
    session = os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID")
    return identify(session) if session else None
