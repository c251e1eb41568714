"""Every route and tool, called with a token for another wiki, with a reader's, and with none.

A new route or tool that needs arguments fails here until it has them below.
"""

from dataclasses import dataclass

import pytest
from fastapi.testclient import TestClient

from page_rig import Book
from rig import said
from token_rig import as_owner, issuing
from wikifact.domain.pages import ConflictListing
from wikifact.usecases import pages
from wikifact_gateway.app import ENDPOINTS
from wikifact_gateway.guards import OPEN_PATHS

# It is only in the other wiki's texts, and in nothing that is sent.
MARKER = "zanzibar"
TEXT = f"The vault is in {MARKER}."
CHANGE = {"slug": "notes", "content": "---\ntitle: Notes\nsummary: Some.\n---\n\nText.\n"}
PREFIX = "/api/v1/wikis"
# These answer any token, about its own wikis.
FOR_ANYONE = (f"get {PREFIX}", "post /api/v1/checkouts")
# Over HTTP it only names the command to use, whoever calls.
ALWAYS_REFUSED = "kirograph_wiki_reindex"


def arguments(ids):
    """By name, a valid value for each argument that some route or tool requires."""
    return {
        **dict.fromkeys(("q", "query", "page", "slug", "name", "summary", "reason"), "vault"),
        **dict.fromkeys(("claim", "text", "source"), "The vault is locked."),
        "id": ids["fact_id"],
        "sourceName": "vault",
        "diff": 'WIKI_DIFF_START\n{"page": "vault"}\nLocked.\nWIKI_DIFF_END',
        "facts": [{"text": "The vault is locked."}],
        "findings": [{"fact_id": ids["fact_id"], "position": 0, "found": "vanished"}],
        "answers": [{"question": ids["question_id"], "choice": "no"}],
        "drafts": [],
        "repository": "acme/wiki",
        "changes": [CHANGE],
    }


def special(ids):
    """By a route's last segment, what its required arguments alone would not cover."""
    return {
        "requests": {"rests_on": [ids["fact_id"]]},
        "keep": {"keep": "this"},
        "served": {"route": "cli", "fact_ids": [ids["fact_id"]], "characters": 40},
        "settle": {"keep": "existing"},
        "close": {"fact": ids["fact_id"]},
        "options": {"public": False},
        "checkouts": {"place": "0" * 32, "names": ["vault"], "proposed": ["vault"]},
        "sync": {"repo": "vault", "commit": "ab12", "committed_at": "2026-03-01T00:00:00Z"}
        | {"written": [{"name": "a", "fact_id": ids["fact_id"]}]},
        "reindex": {"changes": [CHANGE]},
    }


@dataclass
class Walk:
    http: TestClient
    ids: dict

    def routes(self, wiki, headers):
        spec, values = self.http.app.openapi(), arguments(self.ids)
        # Deleting the wiki comes last.
        for path, operations in sorted(spec["paths"].items(), key=lambda p: "delete" in p[1]):
            for method, operation in operations.items() if path not in OPEN_PATHS else ():
                parameters = operation.get("parameters", [])
                query = [p["name"] for p in parameters if p["in"] == "query" and p["required"]]
                body = operation.get("requestBody", {}).get("content", {}).get("application/json")
                if body:
                    name = body["schema"].get("$ref", "").rpartition("/")[2]
                    required = spec["components"]["schemas"].get(name, {}).get("required", [])
                    more = special(self.ids).get(path.rpartition("/")[2], {})
                    # Two routes end in sync.
                    more = {} if path.endswith("/pages/sync") else more
                    body = {name: values[name] for name in required if name not in more} | more
                yield (
                    f"{method} {path}",
                    self.http.request(
                        method,
                        path.format(wiki=wiki, **self.ids),
                        params={name: values[name] for name in query},
                        json=body,
                        headers=headers,
                    ),
                )

    def tools(self, wiki, headers):
        values = arguments(self.ids) | {"wiki": wiki}
        for path, (toolset, _) in ENDPOINTS.items():
            for tool in (tool for tool in toolset.tools if tool.run.__name__ != ALWAYS_REFUSED):
                fields = tool.arguments.model_fields.items()
                names = [field.alias or name for name, field in fields if field.is_required()]
                # With no answers, review only reads.
                names += ["answers"] if "answers" in tool.arguments.model_fields else []
                call = {"name": tool.run.__name__, "arguments": {n: values[n] for n in names}}
                yield (
                    tool,
                    self.http.post(
                        path,
                        params={"wiki": wiki},
                        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
                        headers={**headers, "accept": "application/json, text/event-stream"},
                    ),
                )


@pytest.fixture
def theirs(rig):
    return rig.beside("-theirs")


@pytest.fixture
def walk(rig, theirs, monkeypatch):
    rig.work_when_notified(monkeypatch)
    rig.load("The logo is blue.")
    request, book = theirs.submit(TEXT, said(TEXT)), Book(theirs)
    rig.judge_all(support=None)
    theirs.submit(f"The key is in {MARKER}.", said("Ask the guard."))
    rig.runner.judge = rig.real_judge
    book.create(vault=f"---\ntitle: Vault\nsummary: {TEXT}\n---\n\n{TEXT}\n")
    book.create(**{"_pending-vault": f"---\ntarget: vault\nlearned_from: chat\n---\n\n{TEXT}\n"})
    book.batch(conflicts=[{"page": "vault", "existing": TEXT, "incoming": f"Not {MARKER}."}])
    with as_owner(rig.context, base_url="http://127.0.0.1") as http:
        draft = {"target": "wiki", "text": TEXT, "quote": TEXT, "learned_from": "chat"}
        drafts = http.post(f"{PREFIX}/{theirs.wiki}/drafts", json={"drafts": [draft]}).json()
        ids = {
            "fact_id": request.fact_ids[0],
            "request_id": request.id,
            "question_id": theirs.questions()[0].id,
            "draft_id": drafts["drafts"][0]["id"],
            "gap_id": http.post(f"{PREFIX}/{theirs.wiki}/gaps", json={"query": TEXT}).json()["id"],
            "conflict_id": pages.conflicts(book.context, theirs.wiki, ConflictListing())
            .conflicts[0]
            .id,
        }
        yield Walk(http, ids)


def contents(walk, wiki, headers):
    """The wiki's archive, less its dated first line."""
    return walk.http.get(f"{PREFIX}/{wiki}/archive", headers=headers).text.partition("\n")[2]


def test_no_route_or_tool_leaks_across_wikis(rig, theirs, walk):
    with issuing(rig) as issue:
        owner, outsider = issue("owner", "admin"), issue("outsider", "admin", [rig.wiki])
        before = contents(walk, theirs.wiki, owner)
        assert MARKER in before

        for route, answer in walk.routes(theirs.wiki, outsider):
            assert answer.status_code == (200 if route in FOR_ANYONE else 403), route
            assert theirs.wiki not in answer.text, route
        for tool, answer in walk.tools(theirs.wiki, outsider):
            assert "reaches only" in answer.text, tool.run.__name__

        # In its own wiki, with the other's ids, and then in one that does not exist.
        for wiki, headers in (rig.wiki, outsider), ("new", issue("newcomer", "admin", ["new"])):
            for call, answer in [*walk.tools(wiki, headers), *walk.routes(wiki, headers)]:
                assert answer.status_code < 500, call
                for telltale in (MARKER, theirs.wiki, "another wiki"):
                    assert telltale not in answer.text, call
        assert contents(walk, theirs.wiki, owner) == before


def test_a_reader_can_read_everything_in_its_wiki_and_change_nothing(rig, theirs, walk):
    # In agent mode, KiroGraph's ingest only reads.
    Book(theirs).set(synthesis="local")
    with issuing(rig) as issue:
        reader = issue("reader", "read", [theirs.wiki])
        for route, answer in walk.routes(theirs.wiki, reader):
            # These two hold the deny-list's hashes.
            guarded = route.endswith(("/archive", "/pages/index"))
            reads = route.startswith(FOR_ANYONE) and not guarded
            # A reader's agent is served facts too.
            posted = route.endswith(("/served", "/search"))
            assert answer.status_code == (200 if reads or posted else 403), route
        for tool, answer in walk.tools(theirs.wiki, reader):
            assert ("needs a token with" in answer.text) != tool.read_only, tool.run.__name__


def test_every_route_and_tool_needs_a_token(theirs, walk):
    del walk.http.headers["authorization"]
    answers = [*walk.routes(theirs.wiki, {}), *walk.tools(theirs.wiki, {})]
    assert {answer.status_code for _, answer in answers} == {401}
    assert walk.http.get("/openapi.json").status_code == 401
    assert walk.http.post("/console/links").status_code == 401
    for path in OPEN_PATHS:
        assert theirs.wiki not in walk.http.get(path, follow_redirects=False).text
