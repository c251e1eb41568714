"""Times each page of the console in Chromium: `python -m evals.speed.console`.

A time is the median of three visits, until the page is drawn. There are as many requests as facts,
over 30 days, and a wiki page for each 100 facts. Of the facts, 4% are doubted, 4% are retired and
1% rest on one fact. Without `--vectors`, search leaves out the vector index.
"""

import math
import os
import shutil
import statistics
import time
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
from playwright.sync_api import Browser, Page, sync_playwright
from psycopg import sql

from wikifact.client import Client
from wikifact.domain.confidence import own_confidence
from wikifact.domain.drafts import NewDraft
from wikifact.domain.facts import Fact, Reference, Version
from wikifact.domain.fields import now
from wikifact.domain.gaps import NewGap
from wikifact.domain.ids import new_fact_id
from wikifact.domain.inputs import Import, ImportedFact
from wikifact.domain.pages import Batch, NewConflict, Step
from wikifact.store import background, wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Connection, Database
from wikifact_evals.scratch import scratch_stack
from wikifact_infra.backing import database_url

_BATCH = 5_000
_SERVICES = ("billing", "orders", "search", "mail", "lockers", "tracking", "reports")
_SETTINGS = ("timeout", "retry delay", "cache lifetime", "poll interval", "lease")

WIKI = "console-speed"
_FACTS_A_PAGE = 100
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_FINISHED = "[data-test-script-state=notRunning]"
_MOVE = "url => wikifactGo(url)"
# Each page's address, and the selectors of what must be visible in it.
Pages = dict[str, tuple[str, list[str]]]


def fill(db: Connection, name: str, size: int, *, vectors: bool) -> Fact:
    """Return the fact on which 1% of the others rest. The worker makes the `vectors`, if any."""
    wiki = wikis.ensure(db, name)
    hub = _fact(0)
    for start in range(0, size, _BATCH):
        facts = [_fact(n) if n else hub for n in range(start, min(start + _BATCH, size))]
        changes = ChangeSet(db, wiki)
        for position, fact in enumerate(facts):
            match position % 100:
                case 1:
                    fact.premises = {hub.id: hub.text}
                case 2:
                    fact.doubts["unverified"] = "unverified"
                case 3:
                    fact.amend_quote(0, state="vanished", now_reads=fact.evidence[0].text + "0")
                    fact.doubts["source"] = f"its quote changed in {fact.evidence[0].source}"
                case 5:
                    other = facts[position - 1]
                    fact.rivals, other.rivals = {other.id}, {fact.id}
                case 6 | 7 | 8 | 9:
                    fact.retire("retracted: its queue was removed")
        for fact in facts:
            fact.confidence = own_confidence(fact)
            changes.add(fact)
        with db.transaction():
            changes.save("r_generated")
            if not vectors:
                db.execute("DELETE FROM unembedded WHERE wiki_id = %s", [wiki.id])
    history = Path(__file__).with_suffix(".sql").read_text()
    db.execute(sql.SQL(history).format(wiki=wiki.id))
    db.execute("VACUUM ANALYZE")
    return hub


def _fact(number: int) -> Fact:
    service, setting = _SERVICES[number % len(_SERVICES)], _SETTINGS[number // 7 % len(_SETTINGS)]
    fact = Fact(new_fact_id(), checked_at=now(), support=0.95)
    for version, seconds in enumerate([30, 45] if number % 10 == 0 else [30], 1):
        fact.spend_evidence("replaced")
        fact.versions.append(
            Version(
                version=version,
                text=f"The {setting} of {service} queue {number} is {seconds} seconds.",
                cause="created" if version == 1 else "corrected",
                request_id="r" + fact.id[1:],
                created_at=now(),
            )
        )
        fact.cite(
            Reference(
                kind="file",
                ref=f"{service}/queue_{number}.py:3",
                text=f"{setting.upper().replace(' ', '_')}_SECONDS = {seconds}",
                observed_at=now(),
                version=version,
                support=0.95,
            )
        )
    return fact


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


def pages(hub: Fact, size: int) -> Pages:
    rows, early = [".wf .row"], f"{now() - timedelta(days=29):%Y-%m-%d}"
    charts = [f"[data-testid=stColumn]:nth-child({n}) svg path[fill^='#']" for n in (1, 2)]
    return {
        "Overview": ("?", [*rows, *charts]),
        "Facts": ("facts?", rows),
        "Facts, a page near the end": (f"facts?page={size // 22}", rows),
        "Facts as of 29 days ago": (f"facts?as_of={early}", rows),
        "Search": ("facts?q=billing+queue+timeout", rows),
        "A fact with many dependents": (f"facts?id={hub.id}", [".stGraphVizChart .node"]),
        "Pages": ("pages?", rows),
        "A search of pages": ("pages?words=billing+queue", rows),
        "A page": ("pages?slug=index", ["article a.fact"]),
        "A page's history": ("pages?slug=index&tab=history", [".version"]),
        "Lint": ("pages?tab=lint", rows),
        "Requests": ("requests?", rows),
        "Requests that failed": ("requests?show=failed", [".wf .row, .wf .empty"]),
        "A request": (f"requests?id={hub.versions[0].request_id}", [".wf .event"]),
        "Requests by an outcome": ("requests?show=rejected", rows),
        "Questions": ("attention?tab=questions", [".question"]),
        "Questions of one kind": ("attention?kind=changed", [".diff"]),
        "Drafts": ("attention?tab=drafts", ["text=Dismiss"]),
        "Gaps": ("attention?tab=gaps", ["text=Dismiss"]),
        "Page conflicts": ("attention?tab=page-conflicts", [".claim"]),
        "Add knowledge": ("add?", ["textarea"]),
    }


def prepare(client: Client, size: int, vectors: bool) -> Fact:
    # A first write gives the wiki its embedding model, so the worker leaves the rest alone.
    client.import_facts(WIKI, Import(facts=[ImportedFact(text="This is a benchmark.")]), math.inf)
    with database_url(client.settings) as url, Database(url, 1) as store, store.connect() as db:
        hub = fill(db, WIKI, size, vectors=vectors)
        while background.lacks_vectors(db, wikis.ensure(db, WIKI).id):
            time.sleep(1)
    said = [f"Team {n} owns billing queue {n}." for n in range(50)]
    learned = [NewDraft(target="wiki", text=s, quote=s, learned_from="generated") for s in said]
    client.drafts.keep(WIKI, learned)
    for n in range(50):
        client.gaps.add(WIKI, NewGap(query=f"Who is on call for billing queue {n}?"))
    _write_pages(client, hub, max(size // _FACTS_A_PAGE, 2))
    return hub


def _write_pages(client: Client, hub: Fact, number: int) -> None:
    """Each shows the hub and links to the index, and the last tenth are orphans."""
    prose = "The billing queue holds each invoice until its payment has settled.\n\n" * 20
    slugs, text = [f"queue-{n}" for n in range(number)], f"{{{{fact:{hub.id}}}}}\n\n{prose}"
    links = "".join(f"- [[{slug}]]\n" for slug in slugs[: number * 9 // 10])
    changes = [Step(slug=slug, content=f"# {slug}\n\n{text}[[index]]\n") for slug in slugs]
    changes.append(Step(slug="index", content=f"# Index\n\n{text}{links}"))
    conflicts = [
        NewConflict(page=s, existing="It is on.", incoming="It is off.") for s in slugs[:50]
    ]
    writer, batch = client.pages, Batch(summary="Fill", changes=changes, conflicts=conflicts)
    writer.committed(WIKI, writer.edit(WIKI, batch))


def _shown(page: Page, selectors: list[str]) -> None:
    for selector in [".wf h1", *selectors, _FINISHED]:
        page.locator(selector).first.wait_for(timeout=120_000)


def measure(browser: Browser, link: str, path: str, selectors: list[str]) -> tuple[float, float]:
    """Seconds to open the address with an empty cache, and to reach it from another page."""
    console, _, sign_in = link.partition("#")
    url = f"{console}{path}&wiki={WIKI}"
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        began = time.perf_counter()
        page.goto(f"{url}#{sign_in}", wait_until="commit")
        _shown(page, selectors)
        opened = time.perf_counter() - began
        page.evaluate(_MOVE, f"{console}facts?wiki=elsewhere")
        _shown(page, ["text=Connect an agent"])
        began = time.perf_counter()
        page.evaluate(_MOVE, url)
        _shown(page, selectors)
        return opened, time.perf_counter() - began


def main(
    facts: Annotated[int, typer.Option(min=100, help="Facts, and as many requests.")] = 100_000,
    repeats: Annotated[int, typer.Option(min=1, help="Visits to each page.")] = 3,
    vectors: Annotated[bool, typer.Option(help="Embed every fact first, which is slow.")] = False,
) -> None:
    """Time each page on a generated wiki, against a stack of its own."""
    if (chromium := find_chromium()) is None:
        raise SystemExit(f"This needs one of {', '.join(_BROWSERS)} on the PATH.")
    with scratch_stack({"WIKIFACT_CONSOLE": "true"}) as client, sync_playwright() as playwright:
        began = time.perf_counter()
        hub = prepare(client, facts, vectors)
        print(f"Filled {facts:,} facts and requests in {time.perf_counter() - began:.0f} s.")
        browser = playwright.chromium.launch(executable_path=chromium)
        print("| Page | Within the console, s | Slowest | Empty cache, s | Slowest | Load |")
        print("|---|---|---|---|---|---|")
        for name, (path, selectors) in pages(hub, facts).items():
            visits = [
                measure(browser, client.console_link().url, path, selectors) for _ in range(repeats)
            ]
            opened, moved = zip(*visits, strict=True)
            figures = [
                f"{f(times):.2f}" for times in (moved, opened) for f in (statistics.median, max)
            ]
            print(f"| {name} | {' | '.join(figures)} | {os.getloadavg()[0]:.1f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
