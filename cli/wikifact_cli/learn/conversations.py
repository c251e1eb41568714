"""Finds a project's transcripts, and turns their corrections into drafts."""

import os
import re
import unicodedata
from datetime import UTC, datetime
from pathlib import Path

from wikifact.domain import limits
from wikifact.domain.text import now
from wikifact.drafts.models import NewDraft
from wikifact.errors import NotFound
from wikifact_cli.learn.sorting import sort
from wikifact_cli.transcripts import Candidate, scan

# Claude Code cuts a folder's name here, and appends a hash.
_NAME_CHARS = 200


def project_transcripts(*folders: Path) -> list[Path]:
    """Those of the conversations that Claude Code began in one of the folders."""
    projects = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
    found: set[Path] = set()
    for folder in folders:
        name = re.sub("[^A-Za-z0-9]", "-", unicodedata.normalize("NFC", str(folder.resolve())))
        stem = name if len(name) <= _NAME_CHARS else name[:_NAME_CHARS] + "-*"
        found.update(projects.glob(f"{stem}/*.jsonl"))
    if not found:
        raise NotFound(
            f"{projects} holds no transcript for {folders[0]}; run this where you start"
            " Claude Code, or name the transcripts"
        )
    return sorted(found)


def drafts_in(transcript: Path) -> list[NewDraft]:
    # Here, so that the other commands start without the secret scanner.
    from wikifact.safety.secrets import mask

    drafts = []
    for candidate in scan(transcript):
        # Before rewording, which may drop the words by which a secret is known.
        quote = mask(candidate.text)
        target, text = sort(quote)
        drafts.append(
            NewDraft(
                target=target,
                text=text,
                quote=quote,
                learned_from=_origin(candidate),
                observed_at=_said_at(candidate),
            )
        )
    return drafts


def _origin(candidate: Candidate) -> str:
    message = candidate.uuid or f"L{candidate.line}"
    most = limits.LABEL_CHARS
    return f"claude-code:{candidate.session_id[:most]}#{message[:most]}"


def _said_at(candidate: Candidate) -> datetime | None:
    """None for a time that is missing or cannot be true, which must not cost the draft."""
    try:
        moment = datetime.fromisoformat(candidate.timestamp or "")
    except ValueError:
        return None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment if datetime.fromtimestamp(0, UTC) < moment <= now() else None
