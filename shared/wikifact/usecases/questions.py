"""Lists a wiki's questions, and files answers to them."""

from wikifact import render
from wikifact.context import UseCases, screen
from wikifact.domain.questions import CHOICES, Answers, QuestionList, QuestionListing
from wikifact.domain.views import RequestView
from wikifact.errors import InvalidInput, NotFound
from wikifact.safety.secrets import mask, masked, masked_and_listed
from wikifact.store import questions


def list_questions(app: UseCases, wiki: str, listing: QuestionListing) -> QuestionList:
    with app.database.connect() as db:
        # Masked as a claim's conversation is, so that the two still match.
        found = questions.page(db, app.id_to_read(db, wiki), masked(listing))
    for question in found.questions:
        question.shown = render.question(question)
    return found


def answer(app: UseCases, wiki: str, given: Answers) -> RequestView:
    name = app.allow(wiki, "write")
    screen(app.database, name, given)
    with app.database.connect() as db:
        ids = [one.question for one in given.answers]
        stored = questions.find(db, app.existing(db, name, "write").id, ids)
    for one in given.answers:
        if (asked := stored.get(one.question)) is None:
            raise NotFound(f"no question {mask(one.question)} in wiki {name}; nothing was stored")
        if one.choice not in CHOICES[asked.kind]:
            raise InvalidInput(
                f"{asked.id} is a {asked.kind} question, whose choices are"
                f" {', '.join(CHOICES[asked.kind])}; nothing was stored"
            )
    safe, secrets = masked_and_listed(given)
    payload = safe.model_dump(exclude_defaults=True)
    return app.file(name, "write", "answers", payload, secrets=secrets)
