"""No request holds up a wiki's other claims."""

import pytest

from rig import Stubborn, said
from wikifact.domain.inputs import Submission
from wikifact.domain.questions import Answers
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.store.writer import Writer
from wikifact.text import wording
from wikifact.usecases import facts, questions, requests
from wikifact_worker.judges import questions as q


class Splitting(Stubborn):
    def ask(self, question):
        if isinstance(question, q.CheckClaim):
            parts = tuple(wording.sentences(question.claim))
            if len(parts) > 1:
                return q.ClaimAnswer(kind="compound", parts=parts, judge="splitting")
        if isinstance(question, q.MatchScope):
            return q.ScopeAnswer(matches=(), judge="splitting")
        return super().ask(question)


@pytest.fixture
def rig(rig):
    plain = rig.without_embedder()
    plain.runner.judge = Splitting()
    return plain


def sentences(count):
    return " ".join(f"Dock {n} has {n + 100} cranes." for n in range(count))


def parts_done_before(rig, large, claim):
    with rig.database.connect() as db:
        writer = Writer.take_over(db, rig.wiki)
        while not rig.context.finished(rig.wiki, claim.id):
            assert rig.runner.step(writer, rig.wiki)
    return sum(
        part.finished for part in requests.get_request(rig.context, rig.wiki, large.id).parts
    )


def one_line(rig, text="The logo is blue."):
    return rig.file(text, said(text))


@pytest.mark.parametrize(("count", "ahead"), [(50, 1), (4, 4)])
def test_only_the_parts_of_a_long_claim_yield_to_a_later_one(rig, count, ahead):
    large = rig.file(sentences(count), said(sentences(count)))
    assert parts_done_before(rig, large, one_line(rig)) == ahead

    done = rig.finish(large)
    assert [part.outcome for part in done.parts] == ["created"] * count
    assert done.parts == sorted(done.parts, key=lambda part: part.finished_at)
    assert (done.status, len(done.fact_ids)) == ("done", count)


def test_a_long_claim_moves_on_however_many_claims_follow(rig):
    large = rig.file(sentences(6), said(sentences(6)))
    later = (one_line(rig, f"Gate {n} is green.") for n in range(3))
    assert [parts_done_before(rig, large, claim) for claim in later] == [1, 2, 3]


def test_a_large_batch_of_answers_yields_to_a_claim(rig):
    rig.runner.judge = Splitting(support=None)
    rig.submit(sentences(6), said(sentences(6)))
    given = Answers(answers=[{"question": one.id, "choice": "yes"} for one in rig.questions()])
    batch = questions.answer(rig.context, rig.wiki, given)

    assert parts_done_before(rig, batch, one_line(rig)) == 1
    assert rig.finish(batch).reason == "answers applied: 6"


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    "claim",
    [sentences(51), "Docks:\n" + "- dock a is open\n" * 51, "港口开放。" * 51, sentences(200)],
    ids=["sentences", "list", "chinese", "characters"],
)
def test_a_claim_past_the_limit_is_refused_at_once_and_sent_to_ingest(rig, claim, whole):
    with pytest.raises(InvalidInput, match=r"over the limit of (50|2,000).*ingest"):
        facts.submit(rig.context, rig.wiki, build(Submission, {"claim": claim, "whole": whole}))
    assert not rig.sql("SELECT FROM wikis WHERE name = %s", rig.wiki)
