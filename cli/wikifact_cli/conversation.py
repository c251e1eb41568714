"""The id of an agent's conversation, which keeps it from approving its own claim.

Uses only the standard library, so that hooks can import it.
"""

import hashlib
import json
import os


def identify(session: str, agent: str = "") -> str:
    """One agent of a session. The main agent has no id but the session's."""
    return f"{_digest(session)}.{_digest(agent or session)}"


def current() -> str | None:
    """That of the agent which started this process, or None at a person's terminal.

    Claude Code gives every subagent's shell the session's variable. So this is only one part of a
    hook's id, which the wiki takes for any of the agents whose id has that part.
    """
    session = os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID")
    return _digest(session) if session else None


def _digest(name: str) -> str:
    """The wiki never holds the id by which a session can be resumed."""
    # Stored claims have digests of this form.
    return hashlib.sha256(json.dumps([name, ""]).encode()).hexdigest()[:16]
