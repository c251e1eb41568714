"""Turns the corrections in a project's transcripts into drafts, each sorted by where it belongs."""

import os
import re
import unicodedata
from datetime import UTC, datetime
from pathlib import Path

from wikifact.domain import limits
from wikifact.domain.drafts import NewDraft, Target
from wikifact.domain.fields import now
from wikifact.errors import NotFound
from wikifact_cli.learn.wording import (
    DUTY,
    GENERAL,
    ORDER,
    PASSING,
    SUPPOSING,
    clauses,
    needs_a_subject,
    wording,
)
from wikifact_cli.transcripts.grammar import pattern
from wikifact_cli.transcripts.scanner import Candidate, grammar_of, plain, scan

_FEWEST_WORDS = 3
# With a pointer for its subject, a statement this short says nothing by itself.
_FEWEST_WORDS_AFTER_POINTER = 5
_NAME_OR_VALUE = re.compile(r"\d|`|\w[_./]\w|\s[A-Z]")

# Claude Code cuts a folder's name here, and appends a hash.
_NAME_CHARS = 200


def sort(message: str) -> tuple[Target, str]:
    """The target and the wording. Noise keeps the user's words."""
    text = wording(message)
    # With its secret masked, the message has nothing left to teach.
    target = "noise" if "[secret]" in message else _target(message, text)
    return target, message if target == "noise" else text


def _target(message: str, text: str) -> Target:
    words = len(text.split())
    if words <= 1:
        return "noise"
    parts, grammar = clauses(text), grammar_of(plain(text))
    orders = [part for part in parts if pattern(ORDER).match(part)]
    if any(map(pattern(PASSING).search, orders)):
        return "noise"
    if orders or pattern(DUTY).search(plain(message)):
        return "note"
    if pattern(grammar.task).match(parts[0]):
        return "note" if _lasts(plain(text)) else "noise"
    if pattern(SUPPOSING).search(parts[0]):
        return "noise"
    vague = needs_a_subject(text) and words < _FEWEST_WORDS_AFTER_POINTER
    fragment = words < _FEWEST_WORDS or not pattern(grammar.predicate).search(plain(text))
    return "noise" if (vague or fragment) and not _NAME_OR_VALUE.search(text) else "wiki"


def _lasts(instruction: str) -> bool:
    passing = pattern(PASSING).search(instruction)
    return not passing and bool(pattern(GENERAL).search(instruction))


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
