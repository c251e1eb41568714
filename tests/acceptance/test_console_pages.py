"""Pages in the console, in Chromium."""

import socket

import pytest
from playwright.sync_api import expect

from acceptance.test_console import SIXTY, THIRTY, TIMEOUT, browser, console, rig, settings, visitor
from rig import quote
from wikifact.domain import access
from wikifact.domain.drafts import NewDraft, NewDrafts
from wikifact.domain.pages import Batch, ConflictListing, Reading
from wikifact.pages import edits
from wikifact.store import tokens
from wikifact.usecases import drafts, pages

__all__ = ["browser", "console", "rig", "settings", "visitor"]

THRICE, FIVE = "An upload is tried 3 times.", "An upload is tried 5 times."
RETRIES = f"---\ntitle: Retry policy\naliases: [retries]\n---\n## Rule\n\n{THRICE}\n"
CONFLICT = {"page": "ops/retries", "section": "Rule", "existing": THRICE, "incoming": FIVE}


def edit(rig, *changes, summary="Write it down", **more):
    batch = Batch(summary=summary, changes=list(changes), lenient=True, **more)
    request = rig.finish(pages.edit(rig.context, rig.wiki, batch).request)
    assert (request.status, request.outcome == "rejected") == ("done", False), request.reason


def source(rig, slug):
    return pages.read(rig.context, rig.wiki, Reading(page=slug)).source


def follow(visitor, name):
    visitor.main.get_by_role("link", name=name, exact=True).click()


def test_links_backlinks_and_facts_lead_where_they_should(visitor, rig):
    [fact] = rig.load(TIMEOUT)
    home = f"# Payments\n\n{{{{fact:{fact}}}}} See [[retries#Rule|retrying]], `[[code]]`, [[gone]]."
    padded = RETRIES.replace("## Rule", "Some words.\n\n" * 60 + "## Rule")
    edit(rig, {"slug": "index", "content": home}, {"slug": "ops/retries", "content": padded})
    visitor.open("pages")
    follow(visitor, "Payments")
    expect(visitor.main.locator("article a")).to_have_text([THIRTY, "retrying"])
    expect(visitor.main.locator("article .broken")).to_have_text("gone")
    follow(visitor, "retrying")
    expect(visitor.main.locator("h1")).to_have_text("Retry policy")
    expect(visitor.main.get_by_role("heading", name="Rule")).to_be_in_viewport()

    assert rig.submit(SIXTY, quote("GATEWAY_TIMEOUT_SECONDS = 60")).outcome == "corrected"
    follow(visitor, "Payments")
    follow(visitor, SIXTY)
    visitor.sees("How sure, and why")
    assert fact in visitor.page.url

    visitor.open("pages?words=upload+tried")
    expect(visitor.main.locator(".row").first).to_contain_text(THRICE)
    follow(visitor, "Lint")
    visitor.sees("[[gone]] names no page")


def test_a_conflict_is_settled_a_draft_accepted_and_a_version_restored(visitor, rig):
    edit(rig, {"slug": "ops/retries", "content": RETRIES}, conflicts=[CONFLICT])
    words = {"text": "The pause doubles.", "quote": "It doubles.", "learned_from": "a conversation"}
    learned = NewDraft(target="page", page="ops/retries", **words)
    drafts.keep(rig.context, rig.wiki, NewDrafts(drafts=[learned]))
    rig.work()
    visitor.open("pages?slug=retries")
    follow(visitor, "Compare the claims")
    expect(visitor.main.locator(".claim ins")).to_have_text(["3", "5"])
    expect(visitor.main.locator(".tabs")).to_contain_text("Page conflicts1Page drafts1")
    visitor.settled()
    visitor.button("Keep this").filter(visible=True).last.click()
    visitor.let_the_worker_work()
    visitor.sees("No page has a pending conflict")
    [settled] = pages.conflicts(rig.context, rig.wiki, ConflictListing(all=True)).conflicts
    assert (settled.kept, settled.settled_by) == ("incoming", "local")

    visitor.open("attention")
    visitor.sees("The pause doubles.")
    visitor.press("Add to the page")
    visitor.let_the_worker_work()
    visitor.sees("Page drafts0")
    assert "The pause doubles." in source(rig, "retries")

    visitor.open("pages?slug=ops/retries&tab=history")
    visitor.sees("Version 2, edited by local")
    visitor.sees("keep incoming")
    expect(visitor.main.locator(".difference del")).to_have_text("3")
    visitor.settled()
    visitor.button("Restore").last.click()
    visitor.press("Restore it")
    visitor.let_the_worker_work()
    visitor.sees("Revert to version 1")
    assert source(rig, "retries") == RETRIES


# Without the policy, so that the rendering alone is on trial.
@pytest.mark.parametrize("visitor", [{"bypass_csp": True}], indirect=True)
def test_a_page_of_markup_loads_nothing_and_links_nowhere_else(visitor, rig):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        url = f"http://127.0.0.1:{trap.getsockname()[1]}/trap"
        text = (
            f'![i]({url}) [l]({url}) <{url}> <img src="{url}" onerror=alert(1)> <marquee></marquee>'
            f" [j](javascript:alert(1)) <a href='javascript:alert(1)'>a</a> [f]({url}.md)"
        )
        [fact] = rig.load(text)
        body = (
            f"---\nsummary: >\n  {text}\nsources:\n- >\n  {text}\n---\n# {text}\n\n{text}\n\n"
            f"<script src={url}></script>\n\n<style>@import '{url}';</style>\n\n"
            f"<iframe src={url}></iframe>\n\n![r][ref] [[index|<img src={url}>]] ![[a.png]]\n\n"
            f'[ref]: {url}\n\n```"><img src={url}>\n{text}\n```\n\n| a |\n|--:|\n| {text} |\n\n'
            f"{{{{fact:{fact}}}}} {'*' * 3000}deep{'*' * 3000} \ufdd07\ufdd1\n"
        )
        conflict = {"page": "index", "existing": text, "incoming": f"{text} 2", "source": text}
        draft = edits.waiting("index", text, text)
        edit(rig, {"slug": "index", "content": body}, draft, conflicts=[conflict])
        more = {"slug": "index", "sections": [{"text": text}]}
        edit(rig, more, summary=text)

        for path, landmark in {
            "pages": "text=Working notes",
            "pages?slug=index": "article table",
            "pages?slug=index&tab=source": ".whole",
            "pages?slug=index&tab=history": ".difference",
            "pages?tab=lint": "text=compare the claims",
            "attention?tab=page-conflicts": "text=Keep both",
            "attention?tab=page-drafts": "text=Add to the page",
        }.items():
            visitor.open(path)
            visitor.main.locator(landmark).first.wait_for()
            visitor.settled()
            visitor.sees(f'<img src="{url}" onerror=alert(1)>')
            made = "img, iframe, marquee, .wf script, .wf style, a:not([href^='./'])"
            assert visitor.main.locator(made).evaluate_all("all => all.map(e => e.outerHTML)") == []
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


def test_each_role_is_offered_only_what_it_may_do(visitor, rig):
    draft = edits.waiting("ops/retries", "The pause doubles.", "a conversation")
    edit(rig, {"slug": "ops/retries", "content": RETRIES}, draft, conflicts=[CONFLICT])
    edit(rig, {"slug": "ops/retries", "sections": [{"text": "More."}]})
    try:
        with rig.database.connect() as db:
            made = [tokens.create(db, access.NewToken(name=r, role=r)) for r in ("read", "write")]
        visitor.token = None
        visitor.open("pages")
        for writes, token in enumerate(made):
            visitor.fill("Token", token.token)
            visitor.press("Sign in")
            visitor.button("Sign out").wait_for()
            for path, landmark, button, offered in [
                ("attention?tab=page-conflicts", "Raised by", "Keep both", 0),
                ("attention?tab=page-drafts", "The pause doubles.", "Add to the page", writes),
                ("pages?slug=retries&tab=history", "Version 1, created", "Restore", writes),
            ]:
                visitor.open(path)
                visitor.sees(landmark)
                visitor.settled()
                expect(visitor.button(button)).to_have_count(offered)
            visitor.press("Sign out")
    finally:
        rig.sql("DELETE FROM tokens")
