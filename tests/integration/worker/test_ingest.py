"""Documents through the pipeline, as they are written, edited and ingested again."""

import pytest

from rig import quote, standing
from wikifact.documents.statements import Reading
from wikifact.domain.documents import Statement
from wikifact.domain.verification import QuoteListing
from wikifact.errors import InvalidInput
from wikifact.store import maintenance
from wikifact.text.terms import index_terms
from wikifact.usecases import facts, sources
from wikifact_worker.handlers import ingest

GUIDE = """# Heron

## Limits

- Heron accepts uploads of up to 20 MB.
- Heron keeps deleted files for 30 days.

Heron requires Python 3.10 or later.
"""


def about(rig, word, status="active"):
    return [text for text in rig.texts(status) if word in text]


def test_each_statement_becomes_a_fact_with_its_quote_and_line(rig):
    request = rig.ingest(GUIDE)

    assert (request.status, request.outcome) == ("done", "split")
    assert [part.outcome for part in request.parts] == ["created"] * 3
    [evidence] = rig.fact(request.fact_ids[2]).evidence
    assert (evidence.kind, evidence.ref) == ("document", "README.md:8")
    assert evidence.text == "Heron requires Python 3.10 or later."


@pytest.mark.parametrize("saved", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n")])
def test_an_unchanged_file_costs_nothing(rig, saved):
    rig.ingest(GUIDE)
    asked = []
    rig.break_judge(asked.append)
    again = rig.ingest(saved)
    assert (again.outcome, again.parts, asked) == ("confirmed", [], [])


def test_an_edited_value_corrects_its_fact_and_can_be_put_back(rig):
    fact_id = rig.ingest(GUIDE).fact_ids[2]

    [part] = rig.ingest(GUIDE.replace("3.10", "3.12")).parts
    assert (part.outcome, part.fact_ids) == ("corrected", [fact_id])
    [now] = about(rig, "Python", "all")
    assert now.endswith("Heron requires Python 3.12 or later.")

    rig.ingest(GUIDE)
    assert (rig.fact(fact_id).version, len(rig.texts())) == (3, 3)
    assert about(rig, "3.10")


def test_a_moved_statement_is_re_anchored_without_judging(rig):
    fact_id = rig.ingest(GUIDE).fact_ids[2]
    assert rig.ingest("\n\n" + GUIDE).parts == []
    assert rig.fact(fact_id).source == "README.md:10"


def test_a_removed_statement_is_doubted_until_it_returns(rig):
    ids = rig.ingest(GUIDE).fact_ids
    shorter = GUIDE.replace("- Heron keeps deleted files for 30 days.\n", "")

    rig.ingest(shorter, complete=False)
    rig.ingest(shorter, branch="trim-docs")
    assert rig.statuses(ids) == ["active"] * 3
    assert rig.ingest(shorter).fact_ids == [ids[1]]
    assert rig.statuses(ids) == ["active", "doubted", "active"]
    rig.ingest(GUIDE)
    assert (rig.statuses(ids), len(rig.texts("all"))) == (["active"] * 3, 3)


def test_a_removed_statement_stays_if_it_has_other_evidence(rig):
    fact_id = rig.ingest(GUIDE).fact_ids[2]
    rig.submit(
        "Heron requires Python 3.10 or later.", quote("Heron requires Python 3.10 or later.")
    )
    rig.ingest(GUIDE.replace("Heron requires Python 3.10 or later.", ""))
    assert rig.fact(fact_id).status == "active"


def test_two_repositories_readmes_do_not_disturb_each_other(rig):
    line = "# Setup\n\nThe service listens on port {}.\n"
    rig.ingest(line.format(8000) + "\nThe service logs to syslog.\n", repo="acme/heron")
    rig.ingest(line.format(9000), repo="git@code.example:acme/egret.git")
    rig.finish(facts.cleanup(rig.context, rig.wiki))
    assert (len(rig.texts()), rig.texts("doubted"), rig.texts("retired")) == (3, [], [])


def test_a_stale_readme_does_not_replace_what_the_code_showed(rig):
    fact_id = rig.add("Heron requires Python 3.12 or later.", quote('requires-python = ">=3.12"'))
    rig.ingest(GUIDE)
    assert (rig.fact(fact_id).version, about(rig, "3.10")) == (1, [])
    assert rig.fact(fact_id).status != "retired"


def test_claims_of_one_ingest_never_retire_each_other(rig):
    rig.ingest("# Heron\n\nHeron listens on port 80.\n\nHeron listens on port 81.\n", batch="b")
    rig.ingest("# Heron\n\nHeron listens on port 82.\n", "docs/other.md", batch="b")
    assert len(rig.texts()) == 3


def test_an_older_version_of_a_document_is_refused(rig):
    rig.ingest(GUIDE, observed_at="2026-06-01")
    request = rig.ingest(GUIDE.replace("3.10", "3.8"), observed_at="2026-03-01")
    assert (request.outcome, about(rig, "3.8", "all")) == ("rejected", [])


def test_a_statement_whose_request_failed_is_judged_by_the_next_ingest(rig):
    def fail(question):
        if "Python" in getattr(question, "claim", ""):
            raise RuntimeError

    rig.break_judge(fail)
    assert [part.status for part in rig.ingest(GUIDE).parts] == ["done", "done", "failed"]
    rig.runner.judge = rig.real_judge
    assert [part.outcome for part in rig.ingest(GUIDE).parts] == ["created"]
    assert len(rig.texts("all")) == 3


def test_verify_cannot_restore_a_decision_that_was_superseded(rig):
    decision = "# Queue\n\nStatus: {}\n\n## Decision\n\nHeron uses RabbitMQ as its queue.\n"
    rig.ingest(decision.format("accepted"), "docs/adr/0001-queue.md")
    rig.ingest(decision.format("superseded by ADR-0002"), "docs/adr/0001-queue.md")
    assert about(rig, "RabbitMQ", "doubted")
    assert sources.list_quotes(rig.context, rig.wiki, QuoteListing()).quotes == []


def test_rejected_options_superseded_decisions_and_examples_become_no_facts(rig):
    decision = (
        "# Choose a queue\n\nStatus: {}\n\n## Considered options\n\n- Heron uses Kafka.\n"
        "- Heron uses NATS.\n\n## Decision\n\nHeron uses {} as its queue.\n"
    )
    rig.ingest(decision.format("accepted", "RabbitMQ"), "docs/adr/0002-queue.md")
    rig.ingest(decision.format("superseded by ADR-0002", "Beanstalk"), "docs/adr/0001-queue.md")
    rig.ingest("# Heron\n\nFor example, set the port to 4321:\n\n```\nport = 4321\n```\n")

    assert about(rig, "RabbitMQ")
    assert not any(about(rig, word, "all") for word in ("Kafka", "NATS", "Beanstalk", "4321"))


def test_asciidoc_is_refused_before_it_is_filed(rig):
    with pytest.raises(InvalidInput, match="AsciiDoc"):
        rig.ingest("// Heron listens on port 81.", "guide.adoc")


def test_a_heading_that_the_claim_lacks_is_in_its_evidence_and_in_the_index(rig):
    [fact_id] = rig.ingest("# Heron\n\n## Prerequisites\n\nHeron needs Redis 7.\n").fact_ids
    fact = rig.fact(fact_id)
    assert (fact.text, fact.evidence[0].context) == ("Heron needs Redis 7.", "Heron\nPrerequisites")
    with rig.context.database.connect() as db:
        wiki_id = rig.context.existing(db, rig.wiki).id
        held = "SELECT terms @> %s::bigint[] AS held FROM entries WHERE fact_id = %s"
        asked = [index_terms(wiki_id, "prerequisites"), fact_id]
        assert db.execute(held, asked).fetchone()["held"]
        maintenance.reindex(db, wiki_id, None)
        assert db.execute(held, asked).fetchone()["held"]


OLDER = """# Heron

Heron signs its uploads. The key is in `vault/heron`.

Heron ids go up to 2<sup>32</sup>.

1. Stop Heron with `heron stop`
2. Start Heron with `heron up`

<del>Heron backups run at 01:00.</del>
"""
OLDER_STATEMENTS = [
    Statement("Heron signs its uploads.", "Heron signs its uploads.", 3),
    Statement("Heron: The key is in vault/heron.", "The key is in `vault/heron`.", 3),
    Statement("Heron ids go up to 232.", "Heron ids go up to 2<sup>32</sup>.", 5),
    Statement("Stop Heron with heron stop", "Stop Heron with `heron stop`", 7),
    Statement("Start Heron with heron up", "Start Heron with `heron up`", 8),
    Statement("Heron backups run at 01:00.", "<del>Heron backups run at 01:00.</del>", 10),
]


def test_what_an_earlier_release_read_is_neither_doubled_nor_doubted(rig, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(ingest, "read", lambda *_: Reading(OLDER_STATEMENTS, []))
        ids = rig.ingest(OLDER).fact_ids
    with rig.context.database.connect() as db:
        db.execute(
            "UPDATE documents SET statements = (SELECT jsonb_agg(s - 'read_as' - 'context')"
            " FROM jsonb_array_elements(statements) s) WHERE wiki_id = %s",
            [rig.context.existing(db, rig.wiki).id],
        )

    [part] = rig.ingest(OLDER).parts
    assert (part.fact_ids, rig.fact(ids[2]).text) == ([ids[2]], "Heron ids go up to 2^32.")
    assert rig.statuses(ids) == ["active"] * 5 + ["doubted"]
    assert rig.ingest("\n" + OLDER).parts == []

    rig.ingest(OLDER.replace("vault/heron", "vault/egret"))
    assert (about(rig, "vault/heron"), len(about(rig, "vault/egret"))) == ([], 1)
    assert len(rig.texts("all")) == 6


def test_a_change_logs_entry_that_once_gave_a_fact_is_doubted_only_when_it_goes(rig, monkeypatch):
    entry = "Heron's dump command is deprecated."
    log = f"# Changelog\n\n## Version 2.0\n\n- {entry}\n"
    with monkeypatch.context() as released:
        released.setattr(ingest, "read", lambda *_: Reading([Statement(entry, entry, 5)], []))
        ids = rig.ingest(log, name="CHANGES.md").fact_ids
    for _ in range(2):
        assert (rig.ingest(log, name="CHANGES.md").parts, rig.statuses(ids)) == ([], ["active"])
    rig.ingest(log.replace(entry, "Nothing is new."), name="CHANGES.md")
    assert rig.statuses(ids) == ["doubted"]


def test_a_statement_that_counts_from_an_unnamed_day_is_refused_with_a_request_for_the_date(rig):
    text = "The certificate expires tomorrow.\n\nThe job reprocesses yesterday's orders.\n"
    undated, lasting = rig.ingest(text, observed_at="2026-03-02T09:00:00Z").parts
    assert (undated.outcome, lasting.outcome) == ("rejected", "created")
    assert "give the date" in undated.reason


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("Die Protokolle werden jede Nacht gelöscht.", "Aufbewahrt wird alles für ein Jahr."),
        ("日志在每天夜里都会被删除。", "所有记录保存一整年的时间。"),
    ],
)
@pytest.mark.parametrize("whole", [{"complete": True}, {"complete": False, "checked": True}])
def test_a_rewritten_line_replaces_its_own_fact_in_any_language(rig, was, now, whole):
    rig.judge_all("unrelated")
    text = "Heron listens on port 80.\n\n{}\n\nHeron requires Python 3.10.\n"
    ids = rig.ingest(text.format(was), **whole).fact_ids
    [part] = rig.ingest(text.format(now), **whole).parts
    assert (part.outcome, part.fact_ids) == ("corrected", [ids[1]])
    assert (rig.fact(ids[1]).text, rig.statuses(ids)) == (now, ["active"] * 3)


def test_a_line_that_is_added_elsewhere_does_not_replace_one_that_was_removed(rig):
    rig.judge_all("unrelated")
    ids = rig.ingest("Logs are kept for 30 days.\n\nHeron listens on port 80.\n").fact_ids
    [part] = rig.ingest("Heron listens on port 80.\n\nUploads must be PNG files.\n").parts
    assert (part.outcome, rig.statuses(ids)) == ("created", ["doubted", "active"])


@pytest.mark.parametrize("checked", [False, True])
def test_a_document_that_catches_up_with_the_code_is_neither_disputed_nor_older(rig, checked):
    rig.judge_all("contradict")
    sent = {"checked": checked, "observed_at": "2026-03-02T09:00:00Z"}
    [fact_id] = rig.ingest(
        "Heron listens on port 80.\n", observed_at="2026-03-01T09:00:00Z"
    ).fact_ids
    rig.submit("Heron's port is 81.", standing("PORT = 81"), corrects=fact_id)
    rig.judge_all("repeat")
    [part] = rig.ingest("Heron listens on port 81.\n", **sent).parts
    assert part.outcome in ("confirmed", "created"), part.reason
    assert (rig.fact(fact_id).text, rig.texts("doubted")) == ("Heron's port is 81.", [])


NOTES = """# Heron

## Pools

Heron listens on port 80.

```python
def pool():
    return Pool(size=20)
```

<!--
The pool had 5 connections.
-->
"""
POOL = {"claim": "Heron's pool has 20 connections.", "lines": "8-9"}


def test_the_reply_names_the_skipped_lines_until_a_claim_cites_them(rig):
    rig.judge_all()
    assert "no claim cites lines 8-9 (program)" in rig.ingest(NOTES).reason
    request = rig.ingest(NOTES, claims=[POOL])
    assert "no claim cites" not in request.reason
    [evidence] = rig.fact(request.fact_ids[0]).evidence
    assert (evidence.ref, evidence.context) == ("README.md:8", "Heron\nPools")
    assert evidence.text == "def pool():\n    return Pool(size=20)"


def test_a_callers_claim_is_judged_and_its_own_conversation_cannot_approve_it(rig):
    rig.judge_all(support="refuted")
    assert [p.outcome for p in rig.ingest(NOTES, claims=[POOL]).parts] == ["created", "rejected"]
    rig.judge_all(support=None)
    [part] = rig.ingest(NOTES, claims=[POOL], conversation="mine").parts
    assert part.outcome == "doubted"
    assert rig.questions("support", conversation="mine") == []
    assert len(rig.questions("support", conversation="another")) == 1


def test_a_callers_claim_follows_its_lines(rig):
    rig.judge_all()
    fact_id = rig.ingest(NOTES, claims=[POOL]).fact_ids[1]
    assert rig.ingest(NOTES, claims=[POOL]).parts == []
    assert rig.ingest("\n" + NOTES.replace("\n", "\r\n")).parts == []
    assert (rig.fact(fact_id).status, rig.fact(fact_id).source) == ("active", "README.md:9")

    larger = POOL | {"claim": "Heron's pool has 30 connections."}
    [part] = rig.ingest(NOTES.replace("20", "30"), claims=[larger]).parts
    assert (part.outcome, part.fact_ids) == ("corrected", [fact_id])


@pytest.mark.parametrize(
    "edited",
    [
        NOTES.replace("size=20)", "size=20) if BIG else None"),
        NOTES.replace("```python", "<!--").replace("```", "-->"),
    ],
)
def test_a_callers_claim_is_doubted_when_its_lines_no_longer_say_it(rig, edited):
    rig.judge_all()
    ids = rig.ingest(NOTES, claims=[POOL]).fact_ids
    rig.ingest(edited)
    assert rig.statuses(ids) == ["active", "doubted"]


def test_a_claim_from_inside_a_comment_is_refused(rig):
    request = rig.ingest(NOTES, claims=[{"claim": "The pool had 5 connections.", "lines": 13}])
    assert (len(request.parts), "claims.0 was refused" in request.reason) == (1, True)


def test_a_mask_does_not_shift_the_lines_that_a_claim_cites(rig):
    rig.judge_all()
    key = "-----BEGIN {0}-----\nbWFkZSB1cCBmb3IgYSB0ZXN0\n-----END {0}-----\n".format("PRIVATE KEY")
    request = rig.ingest(key + NOTES, claims=[POOL | {"lines": "11-12"}])
    assert rig.fact(request.fact_ids[-1]).evidence[0].text.startswith("def pool")


RULE = "---\nglobs: {}\n---\nIndent code with four spaces.\n"


def scopes(rig):
    return sorted(row["scope"] for row in rig.sql(
        "SELECT scope FROM facts f JOIN wikis w ON w.id = f.wiki_id"
        " WHERE w.name = %s AND status <> 'retired'", rig.wiki
    ))  # fmt: skip


def test_a_rule_for_some_files_stays_beside_the_rule_for_all(rig):
    rig.judge_all("contradict")
    rig.ingest("Indent code with two spaces.\n", "AGENTS.md")
    rig.ingest(RULE.format("apps/legacy/**"), ".cursor/rules/legacy.mdc")
    rig.ingest("Indent code with four spaces.\n", "services/core/AGENTS.md")
    assert scopes(rig) == [[], ["apps/legacy/**"], ["services/core/**"]]
    assert (len(rig.texts()), rig.questions()) == (3, [])


def test_a_rule_follows_its_documents_scope(rig):
    rig.judge_all("contradict")
    name = ".cursor/rules/legacy.mdc"
    for globs, scope in [("a/**", ["a/**"]), ("b/**", ["b/**"]), ("", []), ("a/**", ["a/**"])]:
        rig.ingest(RULE.format(globs), name)
        assert (scopes(rig), len(rig.texts())) == ([scope], 1)
    assert rig.ingest("Indent code with four spaces.\n", name, complete=False).parts == []
    assert rig.ingest(RULE.format("c/**"), name, branch="trial").parts == []
    refused = rig.ingest(RULE.format("a/**, !a/new/**"), name)
    assert (refused.outcome, "starts with !" in refused.reason) == ("rejected", True)
    assert scopes(rig) == [["a/**"]]
