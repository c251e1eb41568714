"""The console's own process, in Chromium. The worker runs in the test's thread, when told to."""

import os
import re
import socket
import subprocess
import sys
from itertools import count
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from psycopg.conninfo import make_conninfo
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from console_rig import Visitor, changed_source
from evals.speed.console import find_chromium
from rig import Rig, quote, wait_until
from wikifact import heartbeat, owner_token, service
from wikifact.context import Context
from wikifact.domain import access
from wikifact.domain.drafts import NewDraft, NewDrafts
from wikifact.domain.gaps import GapListing, NewGap
from wikifact.domain.overview import Delivery
from wikifact.domain.wikis import CheckoutQuery
from wikifact.store import questions, tokens, wikis
from wikifact.usecases import checkouts, drafts, gaps
from wikifact_evals.scratch import free_port
from wikifact_gateway.app import create_app
from wikifact_infra import health

THIRTY = "The payment gateway timeout is 30 seconds."
SIXTY = "The payment gateway timeout is 60 seconds."
TIMEOUT = {"text": THIRTY, "evidence": [quote("GATEWAY_TIMEOUT_SECONDS = 30")]}
_wikis = count(1)


@pytest.fixture(scope="module")
def settings(backing, database, request):
    """A database of its own, since a token or an outage concerns every wiki."""
    name = request.path.stem.removeprefix("test_")
    with database.connect() as db:
        db.execute(f"CREATE DATABASE {name}")
    url = make_conninfo(backing.database_url, dbname=name)
    return backing.model_copy(update={"database_url": url})


@pytest.fixture(scope="module")
def console(settings):
    """Its address. The port that it is given is taken."""
    with socket.create_server(("127.0.0.1", 0)) as taken, service.open_redis(settings) as redis:
        env = os.environ | {
            "WIKIFACT_HOME": str(settings.home),
            "WIKIFACT_DATABASE_URL": settings.database_url,
            "WIKIFACT_REDIS_URL": settings.redis_url,
            "WIKIFACT_CONSOLE_PORT": str(taken.getsockname()[1]),
        }
        with subprocess.Popen([sys.executable, "-m", "wikifact_console"], env=env) as process:
            try:
                wait_until(lambda: process.poll() or heartbeat.read(redis, "console").ok, 180)
                assert process.poll() is None
                yield heartbeat.read(redis, "console").detail
            finally:
                process.terminate()


@pytest.fixture(scope="module")
def browser():
    if (chromium := find_chromium()) is None:
        pytest.skip("the browser tests need chromium or google-chrome on the PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as it,
    ):
        yield it


@pytest.fixture
def rig(settings, _embedder, local_judge):
    with service.open_database(settings, 4) as database, service.open_redis(settings) as redis:
        yield Rig(settings, database, redis, local_judge, f"console-{next(_wikis)}")


@pytest.fixture
def visitor(browser, console, rig, request):
    with browser.new_context(**getattr(request, "param", {})) as context:
        visitor = Visitor(context.new_page(), console, rig)
        yield visitor
    assert [url for url in visitor.asked_for if not url.startswith((console, "blob:"))] == []


def test_a_correction_is_found_submitted_and_seen_to_land(visitor, rig):
    derived = {"text": "A checkout waits 30 seconds for payment.", "rests_on": ["timeout"]}
    fact, *_ = rig.load({**TIMEOUT, "key": "timeout"}, derived, "Pickup codes have 6 digits.")
    visitor.open("facts")
    visitor.sees("Pickup codes")
    visitor.fill("Search", "gateway timeout")
    visitor.page.keyboard.press("Enter")
    expect(visitor.main.locator(".row").first).to_contain_text(THIRTY)
    visitor.page.get_by_role("link", name=THIRTY).click()
    expect(visitor.main.locator("pre code")).to_have_text("GATEWAY_TIMEOUT_SECONDS = 30")
    assert fact in visitor.page.url

    visitor.press("Correct")
    visitor.fill("Claim", SIXTY)
    visitor.press("Submit")
    visitor.sees("give a quote and its origin")
    visitor.fill("Where it is from", "config/settings.py:3")
    visitor.fill("Quote", "GATEWAY_TIMEOUT_SECONDS = 60")
    visitor.press("Submit")
    visitor.sees("Waiting for the worker")
    visitor.let_the_worker_work()
    visitor.sees("It replaces what the fact said")
    visitor.sees("judge: local")

    visitor.page.get_by_role("link", name=SIXTY).click()
    expect(visitor.main.locator(".event del")).to_have_text("30")
    expect(visitor.main.locator(".event ins")).to_have_text("60")
    visitor.main.locator(".stGraphVizChart .node.doubted").click()
    expect(visitor.main.locator("h1")).to_have_text(derived["text"])
    for landmark in ("Version 2, corrected", "Evidence sent", "Version 2, corrected", "As of"):
        visitor.page.go_back()
        visitor.sees(landmark)
    expect(visitor.page.get_by_label("Search", exact=True)).to_have_value("gateway timeout")
    assert gaps.list_gaps(rig.context, rig.wiki, GapListing()).gaps == []


# Without the policy, so that the escaping alone is on trial.
@pytest.mark.parametrize("visitor", [{"bypass_csp": True}], indirect=True)
def test_stored_markup_stays_text_on_every_page(visitor, rig):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        url = f"http://127.0.0.1:{trap.getsockname()[1]}/trap"
        text = (
            f'![i]({url}) [l]({url}) <img src="{url}" onerror=alert(1)> <iframe src={url}></iframe>'
            f' **bold** <marquee>m</marquee> $x^2$ :red[r] \\" image="{url}" &lt; {url}'
        )
        evidence = [
            quote(text, ref=text, kind="url", repo=text[:200], symbol=text[:200], context=text)
        ]
        rows = [{"text": text, "key": "k", "evidence": evidence}, {"text": text, "rests_on": ["k"]}]
        one, other, _ = ids = rig.load(*rows, {"text": text, "evidence": evidence})
        request = rig.submit(text, *evidence)
        rig.sql("UPDATE facts SET status = 'doubted', reason = text WHERE id = ANY(%s)", ids)
        for pair in ([one], other), ([other], one):
            rig.sql("UPDATE facts SET rivals = %s WHERE id = %s", *pair)
        changed_source(rig, f"{text} too", quote(text, ref=text), f"{text} changed")
        with rig.database.connect() as db:
            questions.bring_up_to_date(db, wikis.ensure(db, rig.wiki).id)
        learned = NewDraft(target="wiki", text=text, quote=text, learned_from=text)
        drafts.keep(rig.context, rig.wiki, NewDrafts(drafts=[learned]))
        gaps.add_gap(rig.context, rig.wiki, NewGap(query=text))

        for path, landmark in {
            "": "text=Latest changes",
            "facts": "text=As of",
            f"facts?id={one}": ".stGraphVizChart .node",
            "requests": "text=how it was judged",
            f"requests?id={request.id}": "text=Evidence sent",
            "attention?kind=relation": "text=The newer claim",
            "attention?kind=changed": ".diff",
            "attention?tab=drafts": "text=As a fact",
            "attention?tab=gaps": "text=asked 1 time",
        }.items():
            visitor.open(path)
            visitor.main.locator(landmark).first.wait_for()
            visitor.settled()
            visitor.sees(text)
            made = "img, image, iframe, marquee, strong, .katex, [href*=trap]"
            assert visitor.main.locator(made).evaluate_all("all => all.map(e => e.outerHTML)") == []
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


def test_an_admin_retracts_and_restores(visitor, rig):
    [fact] = rig.load(TIMEOUT)
    visitor.open(f"facts?id={fact}")
    visitor.press("Retract")
    visitor.fill("Reason", "The gateway is gone.")
    visitor.press("Retract it")
    visitor.let_the_worker_work()
    visitor.sees("retracted by local: The gateway is gone.")
    visitor.open(f"facts?id={fact}")
    visitor.press("Restore a version")
    visitor.press("Restore it")
    visitor.let_the_worker_work()
    visitor.sees("1 restored by local")
    assert rig.statuses([fact]) == ["active"]


def test_an_empty_wiki_is_filled_by_an_upload_and_a_draft_and_a_failure_is_retried(visitor, rig):
    visitor.open("")
    visitor.sees("claude mcp add")
    visitor.page.get_by_role("link", name="add a first fact").click()
    visitor.page.get_by_role("tab", name="A document").click()
    saved = "# Releases\r\n\r\nReleases are cut from the main branch every Tuesday.\r\n"
    file = {"name": "releases.md", "mimeType": "text/markdown", "buffer": saved.encode("utf-16")}
    with visitor.page.expect_response(lambda response: "upload_file" in response.url):
        visitor.main.locator("input[type=file]").set_input_files(file)
    visitor.press("Upload and judge")
    visitor.sees("Waiting for the worker")
    rig.sql("UPDATE requests SET attempts = 9 WHERE finished_at IS NULL")
    rig.work()
    visitor.sees("Parked after")
    visitor.press("Retry")
    visitor.let_the_worker_work()
    visitor.sees("1 created")

    words = "Staging runs in the eu-west-2 region."
    learned = NewDraft(target="wiki", text=words, quote=words, learned_from="a conversation")
    drafts.keep(rig.context, rig.wiki, NewDrafts(drafts=[learned]))
    visitor.open("attention")
    visitor.press("Apply")
    visitor.let_the_worker_work()
    visitor.sees("he evidence supports it")
    assert rig.texts() == ["Releases are cut from the main branch every Tuesday.", words]


def test_a_link_signs_one_browser_in_until_it_signs_out_and_leaves_no_secret(visitor, browser, rig):
    rig.load(TIMEOUT)
    page, address = visitor.page, f"{visitor.console}facts?wiki={rig.wiki}"
    link, sent = visitor.link(address), []
    page.on("request", lambda request: sent.append((request.url, request.headers)))
    page.goto(link)
    visitor.sees(THIRTY)
    assert page.url == address
    wait_until(lambda: page.evaluate("localStorage.getItem('wikifact session')"))
    page.reload()
    visitor.sees(THIRTY)
    second_tab = page.context.new_page()
    second_tab.goto(address)
    expect(second_tab.locator("body")).to_contain_text(THIRTY)

    kept, code = page.context.storage_state(), link.rpartition("=")[2]
    session = page.evaluate("localStorage.getItem('wikifact session')")
    assert [s for s in (code, visitor.token, session) if s in f"{sent}{kept['cookies']}"] == []
    assert visitor.token not in str(kept)
    with browser.new_context() as elsewhere:
        stranger = Visitor(elsewhere.new_page(), visitor.console, rig)
        stranger.page.goto(link)
        stranger.sees("This link has been used")
        assert rig.wiki not in stranger.page.inner_text("body")

    visitor.press("Sign out")
    visitor.sees("Sign in to WikiFact")
    second_tab.reload()
    expect(second_tab.locator("body")).to_contain_text("Sign in to WikiFact")
    page.goto(visitor.link(address))
    visitor.sees(THIRTY)
    owner_token.rotate(rig.settings.home)
    page.reload()
    visitor.sees("Your token has been revoked")


def test_the_console_runs_only_while_open_and_remembers_who_signed_in(browser, rig, settings):
    """Run as in a container. The local stack lends its port in the same way."""
    address = f"http://127.0.0.1:{(port := free_port())}/"
    env = os.environ | {
        "WIKIFACT_HOME": str(settings.home),
        "WIKIFACT_DATABASE_URL": settings.database_url,
        "WIKIFACT_REDIS_URL": settings.redis_url,
        "WIKIFACT_CONSOLE_PORT": str(port),
        "WIKIFACT_CONSOLE_IDLE_SECONDS": "4",
    }
    command = [sys.executable, "-m", "wikifact_infra.watched", "console"]
    with subprocess.Popen(command, env=env) as holder, browser.new_context() as context:
        try:
            running = psutil.Process(holder.pid).children
            wait_until(lambda: health.listens_at(psutil.Process(holder.pid)))
            visitor = Visitor(context.new_page(), address, rig)
            visitor.page.goto(visitor.link(address))
            visitor.sees("Signed in as")
            visitor.page.close()
            wait_until(lambda: not running())
            visitor = Visitor(context.new_page(), address, rig)
            visitor.page.goto(f"{address}facts")
            visitor.sees("Signed in as")
        finally:
            holder.terminate()


def test_streamlits_own_metrics_are_not_served(console):
    assert httpx2.get(f"{console}_stcore/metrics", trust_env=False).status_code == 404


def test_a_token_shows_only_its_wikis_and_actions_and_stops_when_revoked(visitor, rig):
    [fact] = rig.load(TIMEOUT)
    rig.beside("-private").load("The private wiki has a fact.")
    with rig.database.connect() as db:
        reader = tokens.create(db, access.NewToken(name="ro", role="read", wikis=[rig.wiki]))
        writer = tokens.create(db, access.NewToken(name="rw", role="write"))
    visitor.token = None
    try:
        visitor.open(f"facts?id={fact}")
        visitor.fill("Token", "not a token")
        visitor.press("Sign in")
        visitor.sees("unknown or revoked")
        assert THIRTY not in visitor.page.content()
        visitor.fill("Token", writer.token)
        visitor.press("Sign in")
        expect(visitor.button("Correct")).to_be_visible()
        expect(visitor.button("Retract")).to_have_count(0)
        visitor.page.get_by_role("combobox", name="Wiki").click()
        visitor.page.get_by_role("option", name=f"{rig.wiki}-private").click()
        visitor.sees("The private wiki has a fact.")
        visitor.page.go_back()
        visitor.sees("How sure, and why")

        visitor.press("Sign out")
        visitor.fill("Token", reader.token)
        visitor.press("Sign in")
        visitor.sees("How sure, and why")
        expect(visitor.button("Correct")).to_have_count(0)
        expect(visitor.page.get_by_text("Add knowledge")).to_have_count(0)
        visitor.page.get_by_role("combobox", name="Wiki").click()
        expect(visitor.page.get_by_role("option")).to_have_text([rig.wiki])
        visitor.page.keyboard.press("Escape")
        visitor.rig = rig.beside("-private")
        visitor.open("facts")
        visitor.sees("This token reaches only these wikis")

        visitor.rig = rig
        visitor.open("requests")
        visitor.sees("imported 1 without judging")
        with rig.database.connect() as db:
            tokens.revoke(db, "ro")
        visitor.sees("Your token has been revoked")
        expect(visitor.main.locator(".row")).to_have_count(0)
        assert not any(owner_token.PREFIX in url for url in [*visitor.asked_for, visitor.page.url])
    finally:
        rig.sql("DELETE FROM tokens")


def test_a_service_that_is_down_gets_one_plain_sentence(visitor, rig, database):
    rig.load(TIMEOUT)
    visitor.open("facts")
    visitor.sees(THIRTY)
    expect(visitor.main.locator(".notice")).to_have_text(
        "The worker is not running, so requests wait in line until it is back."
    )
    with database.connect() as db:
        db.execute("ALTER DATABASE console ALLOW_CONNECTIONS false")
        try:
            db.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'console'"
            )
            visitor.open("")
            expect(visitor.main.locator(".notice")).to_have_text(
                "PostgreSQL is not answering; try again shortly, or see wikifact status."
            )
            expect(visitor.page.get_by_test_id("stException")).to_have_count(0)
        finally:
            db.execute("ALTER DATABASE console ALLOW_CONNECTIONS true")
    visitor.press("Try again")
    visitor.sees("Latest changes")


def test_the_gateway_leads_to_the_console_wherever_it_moved(console, rig):
    def location(settings):
        app = create_app(Context(rig.database, rig.redis, settings))
        with TestClient(app, "http://localhost", follow_redirects=False) as http:
            return http.get("/console/").headers["location"]

    assert location(rig.settings) == console
    behind_a_proxy = rig.settings.model_copy(update={"console_url": "http://localhost:9/c/"})
    assert location(behind_a_proxy) == "http://localhost:9/c/"


@pytest.mark.parametrize(
    ("host", "origin", "welcome"),
    [
        ("localhost:8501", "http://localhost:8501", True),
        ("rebound.example:8501", "http://rebound.example:8501", False),
        ("localhost:8501", "http://other.example", False),
        ("localhost:8501", "http://localhost:3000", False),
    ],
)
def test_only_its_own_pages_reach_the_console(console, host, origin, welcome):
    page = httpx2.get(console, headers={"Host": host, "Origin": origin}, trust_env=False)
    assert page.is_success == welcome
    assert "default-src 'self'" in page.headers["content-security-policy"]
    with socket.create_connection(("127.0.0.1", urlsplit(console).port)) as line:
        try:
            with connect(f"ws://{host}/_stcore/stream", sock=line, origin=origin, proxy=None):
                accepted = True
        except InvalidStatus:
            accepted = False
    assert accepted == welcome


def test_what_was_served_is_shown_and_a_ref_links_to_its_host(visitor, rig):
    line = quote("GATEWAY_TIMEOUT_SECONDS = 30", "pay/app.py:3-4", repo="acme/pay", commit="a" * 40)
    fact, _ = rig.load(
        {"text": THIRTY, "evidence": [line], "scope": ["pay/**"]}, "Codes are short."
    )
    seen = {"place": "0" * 32, "names": ["acme/pay"], "proposed": ["pay"], "wiki": rig.wiki}
    checkouts.find_wiki(rig.context, CheckoutQuery(**seen, web="github.com/acme/pay"))
    rig.context.deliveries.add(rig.wiki, Delivery(route="mcp", fact_ids=[fact], characters=120))
    rig.context.deliveries.write()

    visitor.open("")
    expect(visitor.main.locator(".tile", has_text="Tokens delivered")).to_contain_text("30")
    visitor.sees("Most served")
    expect(visitor.main.locator("svg text", has_text="MCP tool")).to_be_visible()
    expect(visitor.main).not_to_contain_text("Model cost")
    visitor.main.locator(".tile", has_text="Never served").click()
    expect(visitor.main.locator(".row")).to_have_text([re.compile("Codes are short")])

    visitor.open(f"facts?id={fact}")
    visitor.sees("only in pay/**")
    link = f"https://github.com/acme/pay/blob/{'a' * 40}/pay/app.py#L3-L4"
    expect(visitor.main.get_by_role("link", name="pay/app.py:3-4")).to_have_attribute("href", link)
