"""Lists a wiki's questions, and files answers to them."""

from wikifact import render
from wikifact.context import Context
from wikifact.domain import commands
from wikifact.domain.questions import (
    CHOICES,
    Answers,
    Question,
    QuestionList,
    QuestionListing,
    posed,
)
from wikifact.domain.views import RequestView
from wikifact.errors import InvalidInput, NotFound
from wikifact.safety.secrets import mask, masked
from wikifact.store import questions
from wikifact.usecases.facts import whole_facts


def list_questions(context: Context, wiki: str, listing: QuestionListing) -> QuestionList:
    context.deliveries.write()
    with context.database.connect() as db:
        # Masked as a claim's conversation is, so that the two still match.
        found = questions.page(db, context.id_to_read(db, wiki), masked(listing))
    for question in found.questions:
        question.shown = render.question(question)
    return found


def questions_about(context: Context, wiki: str, fact_ids: list[str], limit: int) -> list[Question]:
    """The open ones, oldest first."""
    with context.database.connect() as db:
        home = context.existing(db, wiki)
        stored = questions.about(db, home.id, fact_ids, limit)
    found = []
    for one in stored:
        about = whole_facts(context, wiki, one.fact_ids)
        found.append(posed(one.id, one.kind, about, whole_facts(context, wiki, about[-1].premises)))
    return found


def answer(context: Context, wiki: str, given: Answers) -> RequestView:
    name = context.allow(wiki, "write")
    with context.database.connect() as db:
        ids = [one.question for one in given.answers]
        stored = questions.find(db, context.existing(db, name, "write").id, ids)
    for one in given.answers:
        if (asked := stored.get(one.question)) is None:
            raise NotFound(f"no question {mask(one.question)} in wiki {name}; nothing was stored")
        if one.choice not in CHOICES[asked.kind]:
            raise InvalidInput(
                f"{asked.id} is a {asked.kind} question, whose choices are"
                f" {', '.join(CHOICES[asked.kind])}; nothing was stored"
            )
    return context.enqueue(name, commands.AnswerQuestions.of(given))
