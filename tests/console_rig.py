"""Drives the console's pages in a browser."""

from playwright.sync_api import expect

from rig import wait_until

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


class Visitor:
    def __init__(self, page, console, rig):
        self.page, self.console, self.rig = page, console, rig
        self.main = page.locator(".stMain")
        self.asked_for = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self.asked_for.append(request.url))

    def open(self, path):
        """The first page is loaded, and later ones are reached as the console's links do."""
        url = f"{self.console}{path}{'&' if '?' in path else '?'}wiki={self.rig.wiki}"
        if self.page.url.startswith(self.console):
            self.page.evaluate("url => wikifactGo(url)", url)
        else:
            self.page.goto(url)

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
