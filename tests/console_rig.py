"""Drives the console's pages in a browser, and raises the questions that they show."""

from playwright.sync_api import expect

from rig import quote, said, wait_until
from wikifact import owner_token
from wikifact.domain.verification import Findings
from wikifact.store import tokens
from wikifact.usecases import console, sources
from wikifact_worker.judges.questions import Support, SupportAnswer

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)
LINE_30 = quote("GATEWAY_TIMEOUT_SECONDS = 30")


def _submit(rig, support, claim, *evidence, **more):
    rig.break_judge(lambda question: support if isinstance(question, Support) else None)
    request = rig.submit(claim, *evidence, **more)
    rig.break_judge(lambda _: None)
    return request.fact_ids[0]


def _look(rig, fact, **found):
    report = Findings(findings=[{"fact_id": fact, "position": 0, **found}])
    rig.finish(sources.verify(rig.context, rig.wiki, report))


def unverified(rig, claim, line):
    unsure = SupportAnswer(judge="test", sure=False, verdict="insufficient", score=0.5)
    return _submit(rig, unsure, claim, line)


def rival_claim(rig, text, line, claim):
    """A fact whose quote stands, and a user's word against it."""
    [fact] = rig.load({"text": text, "evidence": [line]})
    _look(rig, fact, found="present")
    sure = SupportAnswer(judge="test", verdict="supported", score=0.95)
    return fact, _submit(rig, sure, claim, said(claim), corrects=fact)


def changed_source(rig, text, line, now_reads):
    [fact] = rig.load({"text": text, "evidence": [line]})
    now = {"found": "changed", "ref": line["ref"], "lines": now_reads}
    _look(rig, fact, **(now if now_reads else {"found": "vanished"}))
    return fact


class Visitor:
    def __init__(self, page, console, rig):
        self.page, self.console, self.rig = page, console, rig
        self.main = page.locator(".stMain")
        self.asked_for = []
        self.token = owner_token.ensure(rig.settings.home)
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self.asked_for.append(request.url))

    def link(self, url):
        return console.make(self.rig.redis, url, tokens.digest_of(self.token))

    def open(self, path):
        """The first page is loaded, and later ones are reached as the console's links do."""
        url = f"{self.console}{path}{'&' if '?' in path else '?'}wiki={self.rig.wiki}"
        if self.page.url.startswith(self.console):
            self.page.evaluate("url => wikifactGo(url)", url)
        else:
            self.page.goto(self.link(url) if self.token else url)

    def sees(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def button(self, name):
        # An icon's name comes before the label.
        return self.page.get_by_role("button").filter(has=self.page.get_by_text(name, exact=True))

    def press(self, name):
        self.settled()
        self.button(name).filter(visible=True).first.click()

    def fill(self, label, text):
        self.settled()
        self.page.get_by_label(label, exact=True).filter(visible=True).fill(text)

    def settled(self):
        self.page.locator("[data-test-script-state=notRunning]").wait_for()

    def let_the_worker_work(self):
        wait_until(lambda: self.rig.sql("SELECT 1 FROM requests WHERE finished_at IS NULL"))
        self.rig.work()
