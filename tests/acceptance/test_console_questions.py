"""Questions and their answers in the console, in Chromium."""

from playwright.sync_api import expect

from acceptance.test_console import SIXTY, THIRTY, browser, console, rig, settings, visitor
from console_rig import LINE_30, changed_source, rival_claim, unverified
from rig import quote
from wikifact.domain import access
from wikifact.store import tokens

__all__ = ["browser", "console", "rig", "settings", "visitor"]

CODES = "Pickup codes have 6 digits."


def answer(visitor, label, news):
    visitor.press(label)
    visitor.let_the_worker_work()
    visitor.sees(news)


def test_support_questions_are_answered_in_turn_and_an_unclear_claim_stays_in_reach(visitor, rig):
    ids = [
        unverified(rig, CODES, quote("digits = 6", "codes.py:4", context="class PickupCode:")),
        unverified(rig, "Lockers are blue.", quote("COLOUR = 'red'", "paint.py:1")),
        unverified(rig, "Invoices go out on Mondays.", quote("DAY = 1", "billing.py:1")),
    ]
    visitor.open("")
    expect(visitor.main.locator(".tile", has_text="Questions")).to_contain_text("3")
    visitor.page.get_by_role("link", name="3 unverified").click()
    expect(visitor.main.locator(".row .badge")).to_have_text(["unverified"] * 3)

    visitor.open("attention?tab=questions")
    visitor.sees("class PickupCode:")
    answer(visitor, "Yes, it shows this", "answered yes")
    answer(visitor, "No, it shows otherwise", "answered no")
    answer(visitor, "Cannot tell", "answered unclear")
    visitor.sees("No question is open.")
    assert rig.statuses(ids) == ["active", "retired", "doubted"]

    visitor.page.get_by_role("link", name="Left unclear").click()
    visitor.page.get_by_role("link", name="Invoices go out on Mondays.").click()
    visitor.press("Keep")
    answer(visitor, "Keep it", "kept this fact")
    assert rig.statuses(ids[2:]) == ["active"]


def test_a_relation_leaves_the_fact_active_until_it_is_answered_on_the_facts_page(visitor, rig):
    fact, _ = rival_claim(rig, THIRTY, LINE_30, SIXTY)
    visitor.open(f"facts?id={fact}")
    expect(visitor.main.locator(".question ins")).to_have_text(["30", "60"])
    expect(visitor.main.locator("h1 + .meta .badge")).to_have_text("active")
    expect(visitor.main.locator("h1 + .meta")).to_contain_text("question open with")
    expect(visitor.main.locator(".question .badge.good")).to_have_text("standing")
    answer(visitor, "The claim replaces the fact", "answered replaces")
    expect(visitor.main.locator("h1")).to_have_text(SIXTY)
    expect(visitor.main.locator(".question")).to_have_count(0)


def test_a_fact_whose_source_changed_shows_the_diff_and_is_reworded(visitor, rig):
    fact = changed_source(rig, THIRTY, LINE_30, "GATEWAY_TIMEOUT_SECONDS = 60")
    unverified(rig, CODES, quote("digits = 6", "codes.py:4"))
    visitor.open(f"facts?id={fact}")
    expect(visitor.main.locator("h1 + .meta .badge")).to_have_text("source changed")
    expect(visitor.main.locator(".stColumn .badge.warn")).to_have_text("changed")
    visitor.open("attention?kind=changed")
    visitor.sees("Needs attention")
    expect(visitor.main.locator(".question")).to_have_count(1)
    expect(visitor.main.locator(".diff :is(del, ins)")).to_have_text(["30", "60"])
    visitor.press("Reword")
    visitor.fill("New wording", " ")
    visitor.press("Reword it")
    visitor.sees("new wording in text")
    visitor.fill("New wording", SIXTY)
    answer(visitor, "Reword it", "answered reword")
    assert rig.texts() == [SIXTY]


def test_an_undo_names_the_later_change_in_its_way_and_then_brings_a_question_back(visitor, rig):
    fact = unverified(rig, CODES, quote("digits = 6", "codes.py:4"))
    visitor.open("requests")
    visitor.page.get_by_role("link", name=CODES).click()
    visitor.sees("What it changed")
    claim = visitor.page.url.removeprefix(visitor.console)
    answer(visitor, "No, it shows otherwise", "answered no")
    visitor.open(claim)
    visitor.sees("Evidence sent")
    visitor.press("Undo")
    visitor.press("Undo it")
    refusal = visitor.main.locator(".notice.bad")
    expect(refusal).to_contain_text("Not undone: a later change rests on")

    refusal.get_by_role("link").nth(1).click()
    expect(visitor.main.locator(".changes .badge")).to_have_text("retired")
    expect(visitor.main.locator("h1")).to_have_text(CODES)
    visitor.press("Undo")
    answer(visitor, "Undo it", "undid")
    visitor.open(claim)
    visitor.sees("Evidence sent")
    visitor.sees("Does the evidence show the claim?")
    assert rig.statuses([fact]) == ["doubted"]

    visitor.press("Undo")
    answer(visitor, "Undo it", "undid")
    visitor.open(claim)
    visitor.sees("Undone by")
    visitor.open(f"facts?id={fact}")
    expect(visitor.main.locator("details .badge")).to_have_text(["file", "undone"])


def test_the_queue_is_paged_and_only_a_writer_is_offered_its_choices(visitor, rig):
    for number in range(11):
        line = quote(f"DOORS_{number} = 4", f"locker_{number}.py:1")
        changed_source(rig, f"Locker {number} has 4 doors.", line, None)
    with rig.database.connect() as db:
        reader = tokens.create(db, access.NewToken(name="ro", role="read"))
        writer = tokens.create(db, access.NewToken(name="rw", role="write"))
    visitor.token = None
    try:
        visitor.open("attention")
        visitor.fill("Token", reader.token)
        visitor.press("Sign in")
        expect(visitor.main.locator(".question")).to_have_count(10)
        visitor.page.get_by_role("link", name="Next").click()
        expect(visitor.main.locator(".question h3")).to_have_text(["Locker 10 has 4 doors."])
        visitor.settled()
        expect(visitor.main.get_by_role("button")).to_have_count(0)

        visitor.press("Sign out")
        visitor.fill("Token", writer.token)
        visitor.press("Sign in")
        answer(visitor, "No longer true", "rw answered false")
        assert rig.texts("retired") == ["Locker 10 has 4 doors."]
    finally:
        rig.sql("DELETE FROM tokens")
