"""Claims through the whole pipeline, with the real local judge."""

from datetime import timedelta

import pytest

from rig import quote, said
from wikifact import render
from wikifact.domain.fields import now

THIRTY, SIXTY = "The timeout is 30 s.", "The timeout is 60 s."
LINE_30, LINE_60 = "timeout_seconds = 30", "timeout_seconds = 60"


def days_ago(days):
    return now() - timedelta(days=days)


def test_a_new_value_replaces_the_old_one_which_stays_in_history(rig):
    fact_id = rig.add(THIRTY, quote(LINE_30))
    request = rig.submit(SIXTY, quote(LINE_60))

    assert (request.status, request.outcome, request.fact_ids) == ("done", "corrected", [fact_id])
    assert rig.texts("all") == [SIXTY]
    fact = rig.fact(fact_id)
    assert [version.text for version in fact.versions] == [THIRTY, SIXTY]
    assert [(ref.text, ref.state) for ref in fact.evidence] == [
        (LINE_60, "current"),
        (LINE_30, "replaced"),
    ]
    asked = [entry.question for entry in request.trace if entry.question]
    assert asked[:3] == ["claim_check", "scope_match", "support"]
    assert "relation" not in asked


def test_compatible_neighbours_both_stay_active(rig):
    rig.add("Billing uses Postgres.")
    rig.add("Billing uses Redis for locks.")
    assert rig.texts() == ["Billing uses Postgres.", "Billing uses Redis for locks."]


def test_a_search_result_sent_back_fifty_times_changes_nothing(rig):
    fact_id = rig.add(THIRTY, quote(LINE_30))
    before = rig.fact(fact_id)
    result = rig.search("timeout")
    echoes = [render.search_result(result), render.fact_detail(before), result.model_dump_json()]

    filed = [rig.file(THIRTY, quote(echoes[n % 3], f"notes-{n}", "document")) for n in range(50)]

    assert {rig.finish(request).outcome for request in filed} == {"rejected"}
    assert rig.texts("all") == [THIRTY]
    assert rig.fact(fact_id) == before


def test_only_independent_evidence_raises_confidence(rig):
    fact_id = rig.add(THIRTY, quote(LINE_30))
    alone = rig.fact(fact_id).confidence

    assert rig.submit(THIRTY, quote(LINE_30, "config/settings.py:9")).outcome == "confirmed"
    assert rig.fact(fact_id).confidence == pytest.approx(alone, abs=0.02)
    assert len(rig.fact(fact_id).evidence) == 1

    rig.submit(THIRTY, said(THIRTY))
    assert rig.fact(fact_id).confidence > alone + 0.02


def test_older_evidence_never_replaces_newer(rig):
    rig.add(SIXTY, quote(LINE_60, observed_at="2026-06-10"))
    request = rig.submit(THIRTY, quote(LINE_30, "cat old.log", "command", observed_at="2026-03-02"))

    assert request.outcome == "rejected"
    assert "older" in request.reason
    assert rig.texts() == rig.texts("all") == [SIXTY]


def test_a_retracted_fact_returns_only_with_new_evidence(rig):
    claim, line = "The exporter runs nightly.", quote('exporter_schedule = "nightly"')
    fact_id = rig.add(claim, line)
    why = "The exporter no longer runs nightly."
    assert rig.submit(why, said(why), retracts=fact_id).outcome == "retired"
    assert rig.found("exporter") == []

    again = rig.submit(claim, line)
    assert (again.outcome, rig.fact(fact_id).status) == ("rejected", "retired")
    assert "observed_at" in again.reason

    assert rig.submit(claim, said("From today, the exporter runs nightly.")).fact_ids == [fact_id]
    assert rig.texts("all") == rig.found("exporter") == [claim]


def test_a_retraction_needs_a_supported_reason_that_bears_on_the_fact(rig):
    fact_id = rig.add("The exporter runs nightly.")
    unsupported = rig.submit("The exporter was removed.", quote("port = 80"), retracts=fact_id)
    other = "The logo is blue."
    beside_the_point = rig.submit(other, said(other), retracts=fact_id)

    assert (unsupported.outcome, beside_the_point.outcome) == ("rejected", "rejected")
    assert rig.fact(fact_id).status == "active"


def test_the_second_of_two_corrections_is_judged_against_the_first(rig):
    fact_id = rig.add(THIRTY, quote(LINE_30))
    rig.file(SIXTY, quote(LINE_60), corrects=fact_id)
    second = rig.submit("The timeout is 90 s.", said("The timeout is 90 s."), corrects=fact_id)

    compared_with = [e.shown["existing"] for e in second.trace if e.question == "relation"]
    assert compared_with == [SIXTY]
    assert (rig.fact(fact_id).version, rig.texts()) == (3, ["The timeout is 90 s."])


@pytest.mark.parametrize("anew", [{"commit": "c0ffee3"}, {"observed_at": "now"}])
def test_a_value_goes_back_only_when_it_is_seen_anew(rig, anew):
    rig.add(THIRTY, quote(LINE_30, commit="a11ce01", observed_at=days_ago(9)))
    rig.submit(SIXTY, quote(LINE_60, commit="b0b0002", observed_at=days_ago(5)))

    assert rig.submit(THIRTY, quote(LINE_30)).outcome == "rejected"
    assert rig.submit(THIRTY, quote(LINE_30, commit="a11ce01")).outcome == "rejected"
    assert rig.texts() == [SIXTY]

    anew = {name: now() if value == "now" else value for name, value in anew.items()}
    assert rig.submit(THIRTY, quote(LINE_30, **anew)).outcome == "corrected"
    assert rig.submit(THIRTY, quote(LINE_30)).outcome == "confirmed"
    assert rig.texts("all") == [THIRTY]


def test_a_replaced_quote_still_shows_its_other_settings(rig):
    block = quote("timeout_seconds = 30\nmax_retries = 4")
    rig.add(THIRTY, block)
    rig.submit(SIXTY, quote(LINE_60))
    assert rig.submit("max_retries is 4.", block).outcome == "created"


@pytest.mark.parametrize("second", ["The timeout is set to 30 seconds.", SIXTY])
def test_paraphrases_or_contradictions_in_one_batch_leave_one_fact(rig, second):
    rig.file(THIRTY, said(THIRTY))
    rig.submit(second, said(second))
    assert len(rig.texts()) == len(rig.texts("all")) == 1


def test_a_refinement_is_a_new_version_that_keeps_the_evidence(rig):
    fact_id = rig.add("The shop's database is PostgreSQL.")
    finer = "The shop's database is PostgreSQL 16."

    assert rig.submit(finer, said(finer, ref="chat, turn 9")).outcome == "refined"
    assert [ref.state for ref in rig.fact(fact_id).evidence] == ["current", "current"]
    coarse = "The shop's database is PostgreSQL."
    assert rig.submit(coarse, said(coarse)).outcome == "confirmed"
    assert rig.texts("all") == [finer]


@pytest.mark.parametrize(
    ("claim", "evidence", "cause"),
    [
        ("I think the timeout is 30 s.", [quote(LINE_30)], "belief"),
        ("I'm running the tests now.", [quote("3 passed", "pytest", "command")], "status note"),
        (THIRTY, [], "no evidence"),
        (THIRTY, [quote(LINE_60)], "quote the lines"),
        (THIRTY, [quote("I checked, and the timeout is 30 s.", "look", "command")], "assurance"),
    ],
)
def test_what_is_no_supported_fact_is_refused_with_a_reason(rig, claim, evidence, cause):
    request = rig.submit(claim, *evidence)
    assert (request.status, request.outcome) == ("done", "rejected")
    assert cause in request.reason
    assert rig.texts("all") == []


def test_a_compound_claim_is_split_and_one_part_takes_the_correction(rig):
    fact_id = rig.add("The gateway listens on port 7777.")
    request = rig.submit(
        "The console listens on port 8501. The gateway listens on port 9000.",
        quote("gateway_port = 9000\nconsole_port = 8501"),
        corrects=fact_id,
    )

    assert (request.status, request.outcome) == ("done", "split")
    assert [part.outcome for part in request.parts] == ["created", "corrected"]
    assert request.fact_ids == [request.parts[0].fact_ids[0], fact_id]
    assert rig.texts() == ["The gateway listens on port 9000.", "The console listens on port 8501."]


def test_a_wrong_hint_replaces_nothing(rig):
    fact_id = rig.add("The gateway listens on port 7777.")
    rig.add("Invoices are stored in PostgreSQL.", corrects=fact_id)
    assert rig.fact(fact_id).status == "active"


def test_a_claim_that_cannot_be_read_is_kept_doubted_and_touches_nothing(rig):
    fact_id = rig.add("缓存每天凌晨清空。")
    unclear = ("缓存每周一清空。", quote("清理任务在每个星期的第一天运行", "docs/缓存.md:3"))
    first, second = rig.submit(*unclear, corrects=fact_id), rig.submit(*unclear)

    assert (first.outcome, second.fact_ids) == ("doubted", first.fact_ids)
    assert rig.statuses([fact_id, *first.fact_ids]) == ["active", "doubted"]
    assert rig.fact(first.fact_ids[0]).reason == "unverified"
