"""The messages of a transcript that push back or state a rule."""

from dataclasses import dataclass
from pathlib import Path

from wikifact_cli.transcripts.cues import cue
from wikifact_cli.transcripts.messages import human_messages
from wikifact_cli.transcripts.own_words import own_words


@dataclass(frozen=True)
class Candidate:
    # The user's own words, without what was pasted. Secrets are not yet masked.
    text: str
    session_id: str
    uuid: str | None
    line: int
    timestamp: str | None
    why: str


def scan(path: Path) -> list[Candidate]:
    """Raises InvalidInput if the file cannot be read or is no transcript."""
    found = []
    for message in human_messages(path):
        text = own_words(message.text)
        if text and (why := cue(text)):
            found.append(
                Candidate(
                    text, message.session_id, message.uuid, message.line, message.timestamp, why
                )
            )
    return found
