"""The one RQ job. RQ calls it by name, so the process's clerk reaches it through a variable."""

from contextvars import ContextVar

from wikifact_worker.clerk import Clerk

clerk: ContextVar[Clerk] = ContextVar("clerk")


def serve(wiki: str) -> None:
    clerk.get().serve(wiki)
