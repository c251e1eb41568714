"""Reads the evidence that an agent is about to send, and says which conversation sends it."""

import threading
from contextlib import suppress

from wikifact.errors import InvalidInput
from wikifact_cli.checkout.branches import as_behind
from wikifact_cli.checkout.evidence import EvidenceReader, Fields
from wikifact_cli.checkout.files import Files
from wikifact_cli.hooks import environment, gateway, state, stop
from wikifact_cli.hooks.events import Event, Reply

# The agent program ends a hook after ten seconds, and would then send the call as it was.
_RECHECK_SECONDS = 4


def on_call(event: Event) -> Reply:
    tool, given = event.text("tool_name").rpartition("__")[2], event.fields["tool_input"]
    try:
        updated = given if tool == "review" else _with_evidence_read(event, tool, given)
    except InvalidInput as error:
        return event.reply(permissionDecision="deny", permissionDecisionReason=f"WikiFact: {error}")
    if (tool != "ingest" or given.get("claims")) and event.conversation:
        updated = updated | {"conversation": event.conversation}
    if updated == given:
        return {}
    if event.codex:
        # Codex takes a changed input only with this word, which there waives no approval.
        return event.reply(updatedInput=updated, permissionDecision="allow")
    # To Claude Code, "allow" would waive the user's permission prompt.
    return event.reply(updatedInput=updated)


def _with_evidence_read(event: Event, tool: str, given: Fields) -> Fields:
    files = Files(event.cwd, event.started_in)
    seen = EvidenceReader(files, environment.default_branches()).for_tool(tool, given)
    stop.settle(event)
    wiki = str(seen.get("wiki")).strip().lower()
    if wiki in (gateway.wikis() or ()) and (tool == "submit" or seen.get("commit")):
        results: list[Fields] = []
        checking = threading.Thread(
            target=lambda: results.append(_rechecked(tool, wiki, files, seen)), daemon=True
        )
        checking.start()
        checking.join(_RECHECK_SECONDS)
        seen = next(iter(results), seen)
    state.leave_receipt(seen)
    return seen


def _rechecked(tool: str, wiki: str, files: Files, seen: Fields) -> Fields:
    """The call, with its stamps changed if this clone turns out to be behind."""
    from wikifact.client import Client
    from wikifact.domain.documents import Document
    from wikifact.domain.inputs import Submission
    from wikifact.domain.validation import build
    from wikifact_cli.submission import Recheck

    fields = {field: value for field, value in seen.items() if field != "wiki"}
    # What is wrong with the call is the gateway's to explain.
    with suppress(InvalidInput), Client(patience=0) as client:
        recheck = Recheck(client, wiki, files)
        if tool == "ingest":
            document = build(Document, fields)
            return seen if recheck.before_ingest(document) is document else as_behind(seen)
        submission = build(Submission, fields)
        if (stamped := recheck.before(submission)) != submission:
            return seen | stamped.model_dump(
                mode="json", include={"evidence"}, exclude_defaults=True
            )
    return seen
