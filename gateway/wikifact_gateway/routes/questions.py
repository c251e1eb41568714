"""The routes for questions and their answers."""

from fastapi import APIRouter

from wikifact.domain.questions import Answers, QuestionList, QuestionListing
from wikifact.domain.views import RequestView
from wikifact.usecases import questions
from wikifact_gateway.routes import InQuery, SignedIn, Wait, waited

router = APIRouter(prefix="/api/v1/wikis/{wiki}")


@router.get("/questions")
def list_questions(context: SignedIn, wiki: str, listing: InQuery[QuestionListing]) -> QuestionList:
    """What neither code nor the judge could settle.

    Open questions about the most served facts come first. Otherwise the oldest do.
    """
    return questions.list_questions(context, wiki, listing)


@router.post("/answers")
async def answer(context: SignedIn, wiki: str, given: Answers, wait: Wait = 0) -> RequestView:
    """One part for each answer. An answer to a question that has closed is skipped."""
    return await waited(context, wait, questions.answer, wiki, given)
