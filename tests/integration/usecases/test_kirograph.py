"""KiroGraph's use cases, with the real store, worker and judge."""

import json

import pytest

from page_rig import Book
from wikifact.domain.access import Caller
from wikifact.domain.documents import Document
from wikifact.domain.pages import ConflictListing
from wikifact.errors import Forbidden, InvalidInput
from wikifact.usecases import kirograph, pages

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
GUIDE = "# Uploads\n\nThe upload timeout is 30 seconds.\n\nUploads are stored in Postgres 16.\n"


def block(text, **header):
    return f"WIKI_DIFF_START\n{json.dumps(header)}\n{text}\nWIKI_DIFF_END\n"


class Kiro(Book):
    def apply(self, text):
        done = kirograph.apply_diff(self.context, self.wiki, text)
        done.edit = self.finish(done.edit)
        return done

    def ingest(self, name, text, **more):
        return kirograph.ingest(self.context, self.wiki, Document(name=name, text=text, **more))

    def synthesize(self):
        self.rig.work()
        done = kirograph.synthesize(self.context, self.wiki)
        done.edit = done.edit and self.finish(done.edit)
        kirograph.dequeue(self.context, self.wiki, done)
        return done

    def overview(self):
        return kirograph.overview(self.context, self.wiki)


@pytest.fixture
def kiro(rig):
    return Kiro(rig)


@pytest.mark.parametrize(
    "bad",
    [
        "WIKI_DIFF_START\n{page}\nWIKI_DIFF_END",
        'WIKI_DIFF_START\n{"page": "b"}\nText.',
        block("Text.", page="b", action="drop"),
        block("Text.", page="../x"),
        block("Other.", page="old", action="create", title="Old"),
    ],
)
def test_one_bad_block_leaves_the_good_ones_unapplied(kiro, bad):
    kiro.apply(block("Kept.", page="old").replace("\n", "\r\n"))
    with pytest.raises(InvalidInput, match=r"block 2, line [56]"):
        kiro.apply(block("Text.", page="a") + bad)
    kiro.rig.work()
    assert [page.slug for page in kiro.overview().pages] == ["old"]
    assert kiro.read("old").source == "# old\n\nKept.\n"


def test_a_conflict_is_pending_once_until_auto_resolve_is_on(kiro):
    kiro.apply(block("It is 30 s.", page="t", section="Rule"))
    line = {"page": "T", "section": "Rule", "existing": "30 s", "incoming": "60 s"}
    line |= {"source": "b.md", "existingDate": "2025-01-01", "incomingDate": "2025-02-01"}
    text = f"WIKI_DIFF_CONFLICTS\n{json.dumps(line)}\nWIKI_DIFF_CONFLICTS_END"
    assert kiro.apply(text).edit.conflicts == kiro.apply(text).edit.conflicts
    [pending] = pages.conflicts(kiro.context, kiro.wiki, ConflictListing()).conflicts
    assert (pending.page, pending.source, kiro.read("t").version) == ("t", "b.md", 1)
    kiro.set(auto_resolve=True)
    assert len(kiro.apply(text).resolved) == 1
    assert "It is 60 s.\n\n> Superseded on 2025-02-01 by b.md" in kiro.read("t").source
    [settled] = pages.conflicts(kiro.context, kiro.wiki, ConflictListing(all=True)).conflicts
    assert (settled.id, settled.kept) == (pending.id, "incoming")


def test_auto_resolve_leaves_pending_a_conflict_with_another_incoming_claim(kiro):
    kiro.apply(block("It is 30 s.", page="t"))
    kiro.set(auto_resolve=True)
    dates = {"existingDate": "2025-01-01", "incomingDate": "2025-02-01"}
    for more in ({"incoming": "45 s"}, {"incoming": "60 s"}, {"incoming": "60 s", **dates}):
        line = json.dumps({"page": "t", "existing": "30 s", **more})
        kiro.apply(f"WIKI_DIFF_CONFLICTS\n{line}\nWIKI_DIFF_CONFLICTS_END")
    [pending] = pages.conflicts(kiro.context, kiro.wiki, ConflictListing()).conflicts
    assert pending.incoming == "45 s"


def test_two_diffs_that_wait_together_both_land(kiro):
    for item in ("- One", "- Two"):
        kirograph.apply_diff(kiro.context, kiro.wiki, block(item, page="p", section="Notes"))
    kiro.rig.work()
    assert kiro.read("p").source == "# p\n\n## Notes\n\n- One\n- Two\n"


def test_the_prompt_holds_the_edited_schema_and_every_page(kiro):
    kiro.finish(kirograph.init(kiro.context, kiro.wiki).edit)
    kiro.replace("SCHEMA", "## Slugs", "Write in German.\n\n## Slugs")
    assert kirograph.init(kiro.context, kiro.wiki).edit is None
    kiro.create(byhand="# A | B\n\n## Sources\n\n- x.md\n", _note="A note.")
    prompt = kiro.ingest("n.md", "Text.").prompt
    assert "Write in German." in prompt
    assert "| byhand | A \\| B | 1 |" in prompt
    assert "_note" not in prompt


def test_a_secret_reaches_no_prompt_reply_or_table(kiro):
    prompt = kiro.ingest(f"{TOKEN}.md", f"The token is {TOKEN} now.").prompt
    assert "The token is [secret] now." in prompt
    line = json.dumps({"page": "p", "existing": "a", "incoming": f"Use {TOKEN}"})
    conflict = f"WIKI_DIFF_CONFLICTS\n{line}\nWIKI_DIFF_CONFLICTS_END"
    done = kiro.apply(block(f"Use {TOKEN}", page="p") + conflict)
    kiro.set(synthesis="local")
    queued = kiro.ingest(f"{TOKEN}.md", f"The deploy token is {TOKEN} now.")
    assert TOKEN not in f"{prompt}{done}{queued}{kiro.synthesize()}{kiro.stored()}"


def test_a_public_wiki_refuses_a_diff_and_names_its_block(kiro):
    kiro.set(public=True)
    with pytest.raises(InvalidInput, match=r"block 2, line 6 holds") as refusal:
        kiro.apply(block("Fine.", page="p") + block("The host is 10.1.2.3.", page="p"))
    assert "10.1.2.3" not in str(refusal.value)


def test_a_reader_gets_the_prompt_and_changes_nothing(kiro):
    reader = kiro.rig.context.acting_as(Caller("r", "read", frozenset({kiro.wiki})))
    assert kirograph.ingest(reader, kiro.wiki, Document(name="n", text="Text.")).prompt
    kiro.set(synthesis="local")
    for call, *arguments in [
        (kirograph.init, kiro.wiki),
        (kirograph.apply_diff, kiro.wiki, block("Text.", page="p")),
        (kirograph.ingest, kiro.wiki, Document(name="n", text="Text.")),
        (kirograph.synthesize, kiro.wiki),
        (kirograph.overview, "another"),
    ]:
        with pytest.raises(Forbidden):
            call(reader, *arguments)


def test_synthesis_writes_judged_facts_and_reports_errors_by_source(kiro):
    kiro.set(synthesis="local")
    kiro.ingest("docs/Uploads.md", GUIDE)
    assert kiro.ingest("chat", "Thanks!").queued == 2
    assert kirograph.synthesize(kiro.context, kiro.wiki).waiting == ["docs/Uploads.md", "chat"]
    assert list(kiro.synthesize().errors) == ["chat"]
    page = kiro.read("docs/uploads")
    assert page.text.index("30 seconds") < page.text.index("Postgres 16")
    assert "30 seconds" not in page.source
    assert (kiro.problems(), kiro.overview().queued, kiro.overview().sources) == ([], 0, 1)

    kiro.replace("docs/uploads", "## Facts", "Written by hand.\n\n## Facts")
    kiro.ingest("docs/Uploads.md", GUIDE.replace("30", "60") + "\nThumbnails are 200 pixels wide.")
    assert kiro.synthesize().errors == {}
    page = kiro.read("docs/uploads")
    assert (len(page.facts), len(page.sources)) == (3, 1)
    assert all(words in page.text for words in ("by hand", "60 seconds", "200 pixels"))
    assert "30 seconds" not in page.text


def test_synthesis_takes_a_retired_fact_off_its_page(kiro):
    kiro.set(synthesis="local")
    kiro.ingest("u.md", GUIDE)
    kiro.synthesize()
    fact = kiro.read("u").facts[0].id
    kiro.rig.sql("UPDATE facts SET status = 'retired' WHERE id = %s", fact)
    kiro.ingest("u.md", GUIDE)
    kiro.synthesize()
    assert (len(kiro.read("u").facts), kiro.problems()) == (1, [])


def test_sources_with_no_name_do_not_replace_each_other(kiro):
    kiro.set(synthesis="local")
    kiro.ingest("source", "Invoices are sent on Mondays.")
    assert kiro.ingest("source", "Backups are kept for 14 days.").queued == 2
    kiro.rig.work()
