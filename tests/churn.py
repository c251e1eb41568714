"""Makes a wiki with every kind of history."""

import random

from integration.worker.test_invariants import CoinJudge, some_claim, some_request, stored
from rig import Rig, quote
from wikifact import service
from wikifact.domain.access import Caller
from wikifact.domain.confidence import reweigh
from wikifact.domain.drafts import NewDraft, NewDrafts
from wikifact.domain.facts import OpenChange
from wikifact.domain.gaps import Closing, NewGap
from wikifact.domain.inputs import Import
from wikifact.domain.options import OptionsChange
from wikifact.domain.overview import Delivery
from wikifact.domain.pages import Batch
from wikifact.domain.questions import QuestionListing
from wikifact.domain.trace import ModelCall
from wikifact.domain.wikis import CheckoutQuery
from wikifact.store import questions, requests, wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.writer import Writer
from wikifact.usecases import drafts, facts, gaps, pages
from wikifact.usecases.checkouts import find_wiki
from wikifact.usecases.requests import undo
from wikifact.usecases.wikis import set_options


def churned(backing, database, name, seed, requests=30, after_each_commit=lambda db, wiki: None):
    """Random requests under a random judge."""
    dice = random.Random(seed)
    rig = Rig(backing, database, service.open_redis(backing), CoinJudge(dice), name)
    rig = rig.without_embedder()
    rig.load(
        *[
            {"key": f"{n}", "text": some_claim(dice), "evidence": [quote(f"line {n}")]}
            | ({"rests_on": [f"{n - 1}"]} if n % 3 else {})
            for n in range(8)
        ]
    )
    for _ in range(requests):
        some_request(rig, dice, [*stored(rig)])
        with database.connect() as db:
            writer = Writer.take_over(db, name)
            while rig.runner.step(writer, name):
                after_each_commit(db, writer.wiki_id)
    return rig


def fill_every_table(rig, word):
    """Put the word wherever a caller's text can end up. Return the fact that is about it."""
    # A random judge would now and then merge or retire the facts that the steps below need.
    rig.judge_all("unrelated")
    claim = f"The {word} pool has 9 slots."
    piece = quote(f"{word} = 9", f"{word}.py:1", repo=word, branch=word, commit=word)
    piece |= {"symbol": word, "context": f"[{word}]"}
    premise, derived = rig.load(
        {"key": "p", "text": claim, "evidence": [piece]},
        {"text": f"The {word} pool is large.", "rests_on": ["p"], "scope": [f"{word}/**"]},
    )
    rig.context.deliveries.add(rig.wiki, Delivery(route="cli", fact_ids=[premise], characters=40))
    rig.context.deliveries.write()
    rig.submit(f"The {word} queue has 2 slots.", piece, learned_from=word, key=word, query=word)
    rig.ingest(f"# Pools\n\nThe {word} cache has 3 slots.\n", f"{word}.md", repo=word, batch=word)
    spare = f"# Pools\n\nThe spare cache has 3 slots.\n\n```\n{word}_password=hunter2x9\n```\n"
    rig.ingest(spare, "spare.md", repo=word)
    shelf = rig.finish(
        facts.import_facts(rig.context, rig.wiki, Import(facts=[{"text": "A shelf is blue."}]))
    )
    rig.finish(undo(rig.context, rig.wiki, shelf.id))
    context = rig.context.acting_as(Caller(word, "admin"))
    gap = gaps.add_gap(context, rig.wiki, NewGap(query=f"Who owns the {word} pool?"))
    gaps.close_gap(context, rig.wiki, gap.id, Closing(dismiss=True))
    new = NewDraft(target="note", text=f"Ask {word}.", quote=f"ask {word}", learned_from=word)
    drafts.keep(context, rig.wiki, NewDrafts(drafts=[new]))
    seen = CheckoutQuery(place="0" * 32, names=[word], proposed=[word], wiki=rig.wiki)
    find_wiki(context, seen.model_copy(update={"web": f"github.com/acme/{word}"}))
    slug = f"pools/{word}"
    set_options(context, rig.wiki, OptionsChange(repository=f"{word}/wiki", folder=word))
    clash = dict.fromkeys(("section", "existing", "incoming", "source"), word) | {"page": slug}
    for step in (
        {"content": f"# The {word} pool\n\n{{{{fact:{premise}}}}}\n"},
        {"sections": [{"heading": "Owner", "text": f"Ask {word}."}]},
    ):
        edit = {"summary": word, "title": f"docs: {word}", "conflicts": [clash], "lenient": True}
        edited = pages.edit(context, rig.wiki, Batch(**edit, changes=[{"slug": slug, **step}]))
        assert rig.finish(edited.request).outcome in ("created", "refined")
    with rig.database.connect() as db:
        # What only a certain judge, or a long story, would lead to.
        changes = ChangeSet(db, wikis.find(db, rig.wiki))
        changes[premise].aliases.append(f"size of {word}")
        changes[derived].doubts["unverified"] = f"{word} was not sure"
        changes[derived].conversations, changes[derived].open_change = [word], f"-{word}"
        now = {"now_reads": f"{word} = 10", "now_at": f"{word}.py:2", "ref": f"{word}.py:3"}
        now["leads"] = f"No .py file now has: {word}"
        now |= {"verified_commit": word, "verified_commit_at": changes[premise].checked_at}
        now |= {"fingerprint": word, "now_since": changes[premise].checked_at}
        now["change"] = OpenChange(diff=f"-{word}", ref=f"{word}.py:1", symbol=word)
        changes[premise].amend_quote(0, state="vanished", **now)
        changes[premise].doubts["source"] = f"{word}.py changed"
        changes.mark_distinct(changes[premise], changes[derived])
        reweigh(changes.known.values(), changes.known)
        request = edited.request.id
        changes.save(request)
        asked = questions.page(db, changes.wiki.id, QuestionListing()).questions
        [question] = [one for one in asked if one.fact_ids == [premise]]
        questions.answer(db, question, "unclear", word, request)
        questions.bring_up_to_date(db, changes.wiki.id)
        call = ModelCall(
            model="m", question="support", input_tokens=7, output_tokens=1, cost_usd=1e-6
        )
        requests.charge(db, request, call)
        values = {"wiki": changes.wiki.id, "word": word, "slug": slug, "request": request}
        for statement in (
            "UPDATE gaps SET rewordings = ARRAY[%(word)s], closed_with_page = %(slug)s",
            "UPDATE drafts SET page = %(slug)s, decided_by = %(word)s, request_id = %(request)s",
            "UPDATE page_conflicts SET settled_by = %(word)s",
        ):
            db.execute(f"{statement} WHERE wiki_id = %(wiki)s", values)
        db.execute("UPDATE versions SET learned_from = %s WHERE fact_id = %s", [word, premise])
        db.execute("INSERT INTO page_sources VALUES (%(wiki)s, %(word)s, %(request)s)", values)
        db.execute(
            "INSERT INTO synced_files VALUES (%(wiki)s, %(word)s, %(word)s, %(fact)s, %(word)s,"
            " ARRAY[%(word)s], %(word)s, now(), true)",
            values | {"fact": premise},
        )
        db.execute("UPDATE page_sources SET synthesized_at = now() WHERE name = %(word)s", values)
    return premise
