"""The console's views. Adding one is a line here."""

from dataclasses import dataclass

from wikifact.domain.access import Role
from wikifact_console.session import View
from wikifact_console.views import add, attention, facts, overview, pages, requests


@dataclass(frozen=True)
class Entry:
    path: str
    title: str
    icon: str
    draw: View
    role: Role = "read"
    # Without a wiki, the page on connecting an agent stands in for the view.
    needs_wiki: bool = True


VIEWS = [
    Entry("", "Overview", "dashboard", overview.draw),
    Entry("facts", "Facts", "fact_check", facts.draw),
    Entry("pages", "Pages", "article", pages.draw),
    Entry("requests", "Requests", "receipt_long", requests.draw),
    Entry("attention", "Needs attention", "flag", attention.draw),
    Entry("add", "Add knowledge", "add_circle", add.draw, role="write", needs_wiki=False),
]
