"""Whether a claim is a reason to retract a fact."""

import regex

from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.language import is_readable
from wikifact_worker.judges.local.checks.pairs import different_subjects
from wikifact_worker.judges.local.heads import Head
from wikifact_worker.judges.local.reader import JUDGE, UNREADABLE, Reader
from wikifact_worker.judges.local.relation import relate
from wikifact_worker.judges.questions import Relate, Withdraws, YesNo

_ENDED = regex.compile(
    r"""(?ix)\b(?:removed|deleted|dropped|retired|decommissioned|discontinued|gone|obsolete
    |outdated|stale|wrong|incorrect|untrue|mistaken?|replaced|superseded|abandoned|withdrawn
    |revoked|lifted|cancell?ed|(?:shut|torn|taken)\ down|(?:switched|turned)\ off|no\ longer
    |any\ ?more|never\ (?:existed|true|was)|not\ (?:true|exist))\b"""
)
_DENIED = regex.compile(r"(?i)(?:\bnot|n['’]t|\bnever|\bwill)\s+(?:\w+\s+){0,2}\Z")
_ABOUT_THE_FACT = regex.compile(
    r"(?i)^(?:(?:this|that|it)\s+(?:is|was|has|no)|(?:this|that|the)\s+(?:fact|claim|statement))\b"
)
# Words that say which kind of thing ended, and not which one.
_GENERIC = frozenset(words.terms("service feature setting option rule old entire whole legacy"))


def withdraws(reader: Reader, head: Head, question: Withdraws) -> YesNo:
    fact, claim = question.fact, question.claim
    if words.plain(fact) == words.plain(claim):
        return YesNo(yes=False, judge=JUDGE, reason="The claim agrees with the fact.")
    if not (is_readable(fact) and is_readable(claim)):
        return question.unanswered(JUDGE, UNREADABLE)
    if different_subjects(fact, claim):
        return YesNo(yes=False, judge=JUDGE, reason="The claim is about something else.")
    if _ends(fact, claim):
        return YesNo(yes=True, judge=JUDGE, reason="The claim says that this no longer holds.")
    answer = relate(reader, head, Relate(fact, claim, hinted=True))
    yes = answer.relation == "contradict"
    return YesNo(yes=yes, judge=JUDGE, sure=answer.sure, reason=answer.reason)


def _ends(fact: str, claim: str) -> bool:
    """Does the claim say that the fact is wrong, or that something named in it is gone?"""
    ended = _ENDED.search(claim)
    if not ended or ended.group().lower() in fact.lower():
        return False
    before, after = claim[: ended.start()], claim[ended.end() :]
    if ended.group().lower().replace(" ", "") != "anymore" and _DENIED.search(before):
        return False
    if _ABOUT_THE_FACT.match(claim):
        return True
    # "X was removed", or else "We removed X". What "no longer" ends is said on both sides of it.
    subject = words.terms(before) or words.terms(after)[:3]
    if ended.group().lower() == "no longer" and not regex.match(r" (exists?|appl|in use)", after):
        subject = words.terms(f"{before} {after}")
    subject = [term for term in subject if term not in _GENERIC]
    return bool(subject) and words.coverage(subject, words.terms(fact)) > 2 / 3
