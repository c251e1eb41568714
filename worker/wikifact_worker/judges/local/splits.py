"""The two safe splits: separate sentences, and the items of a plain list. Nothing is reworded."""

import re
from itertools import dropwhile, pairwise

from wikifact.documents.sentences import leans
from wikifact.domain.fields import one_line
from wikifact.domain.splits import split_problem
from wikifact.text import wording
from wikifact.text.terms import content_words
from wikifact_worker.judges.local.refusals import refusal

_POINTERS = (
    wording.PRONOUNS
    | (wording.CONNECTIVES - {"and", "or"})
    | wording.word_set(
        """both either neither such same other others another former latter rest one ones default
        also too again still here there above below following next first second later finally"""
    )
)
_UNIVERSALS = wording.word_set("all every any always never no nothing everything")
_ENGLISH = wording.AUXILIARIES - {"was", "will", "do"} | wording.word_set(
    "the of with from for and by at on to"
)
_GRAMMAR = _POINTERS | _UNIVERSALS | wording.AUXILIARIES | wording.PREPOSITIONS | wording.CONDITIONS
_AFTER_VERBS = wording.DETERMINERS | (wording.PREPOSITIONS - {"of"})
_HEADING = re.compile(r"(?:\S+ ){0,3}\S+:")
_NUMBERED = re.compile(r"(?:^|[\n:])[ \t]*+\d++[.)]\s")
_JOINT = re.compile(r"[;\n]|[,.] | (?:and|but|whereas) ")
_SPECIFIC = re.compile(r"[A-Z\d`_]")
_CLAUSE_JOINT = re.compile(r"; |, (?:but|and) (?=I\b|my |the )")
_QUALIFIED_NAME = re.compile(r"`?[A-Za-z_]\w+(?:[./][A-Za-z_]\w+)+(?:\(\))?`?")
_LEAST_ITEM_WORDS = 3


def safe_parts(claim: str) -> tuple[str, ...]:
    """The claim's statements, or none if any of them may need another to be read rightly."""
    mask = wording.masked(claim)
    # The order of numbered steps is part of what they say.
    if not _is_english(claim) or not wording.is_balanced(claim) or _NUMBERED.search(mask):
        return ()
    heading, statements = "", wording.sentences(claim)
    if starts := [bullet.span() for bullet in wording.BULLET.finditer(mask)]:
        heading = claim[: starts[0][0]].strip()
        ends = [start for start, _ in starts[1:]] + [len(claim)]
        statements = [claim[at:end].strip() for (_, at), end in zip(starts, ends, strict=True)]
        indents = {end - start for start, end in starts}
        if len(indents) > 1 or not _is_plain_list(heading, statements):
            return ()
        if _are_tied(statements, share_subject=bool(heading)):
            return ()
    else:
        statements[-1:] = _cut_before_remark(statements[-1])
        # A closing guess or note is refused as a part, so it need not stand alone.
        lasting = statements[:1] + list(dropwhile(_is_remark, statements[:0:-1]))[::-1]
        if _are_tied(lasting, share_subject=False) or not _name_their_subjects(lasting):
            return ()
    parts = tuple(one_line(f"{heading} {statement}") for statement in statements)
    return () if len(set(parts)) < len(parts) or split_problem(claim, parts) else parts


def is_one_statement(claim: str) -> bool:
    return _is_english(claim) and not _JOINT.search(wording.masked(claim))


def _is_english(claim: str) -> bool:
    """In another language the pronouns and connectives would go unseen."""
    words = wording.words(claim)
    if not all(word.isascii() for word in words if word.isalpha()):
        return False
    # "Billing uses Postgres" has no function word, only its verb's ending.
    return not _ENGLISH.isdisjoint(words) or all(
        re.match(r"\S+ [a-z]{3,}s ", sentence) for sentence in wording.sentences(claim)
    )


def _is_plain_list(heading: str, items: list[str]) -> bool:
    """One statement a line, under a heading that only names their topic, or under none."""
    is_topic = _HEADING.fullmatch(heading) and _GRAMMAR.isdisjoint(wording.words(heading))
    if heading and not is_topic:
        return False
    return all("\n" not in item and len(wording.words(item)) >= _LEAST_ITEM_WORDS for item in items)


def _cut_before_remark(sentence: str) -> list[str]:
    if joint := _CLAUSE_JOINT.search(wording.masked(sentence)):
        head, rest = sentence[: joint.start()], sentence[joint.end() :]
        if _is_remark(rest) and not refusal(head):
            return [head, rest]
    return [sentence]


def _is_remark(statement: str) -> bool:
    """A guess or note on a matter of its own, which casts no doubt on what came before."""
    found, words = refusal(statement), wording.words(statement)
    if not found or not found.sure or not wording.PRONOUNS.isdisjoint(words):
        return False
    if any(word in ("not", "only") or word.endswith("n't") for word in words):
        return False
    return found.kind == "transient" or "the" in words


def _name_their_subjects(sentences: list[str]) -> bool:
    """After "Gunicorn kills silent workers", "The timeout is 30 s" is still about Gunicorn.

    Nothing in such a sentence shows that it leans, so each must show that it does not: it repeats
    the subject, has a qualified name for one, or says the same of another thing.
    """
    for before, sentence in pairwise(sentences):
        subject, *rest = sentence.removeprefix("The ").split() or [""]
        first_subject, *first_rest = before.removeprefix("The ").split() or [""]
        is_named = subject == first_subject and not subject.islower() and subject.isalnum()
        is_named = is_named and subject.lower() not in _GRAMMAR | wording.DETERMINERS
        is_parallel = _verb(rest) is not None and _verb(rest) == _verb(first_rest)
        if not (is_named or is_parallel or _QUALIFIED_NAME.fullmatch(subject)):
            return False
    return True


def _verb(predicate: list[str]) -> str | None:
    """A bare "is" joins any two sentences, so it does not count."""
    match predicate:
        case ["is" | "are", word, *_]:
            return word if word.endswith(("ed", "en")) else None
        case [word, _, *_] if word.endswith("s") and word not in wording.AUXILIARIES:
            return word
    return None


def _are_tied(statements: list[str], share_subject: bool) -> bool:
    earlier: list[str] = []
    topics: set[str] = set()
    is_about_code = False
    for before, statement in pairwise(statements):
        earlier += wording.words(before)
        topics |= content_words(before)
        is_about_code = is_about_code or wording.names_code(before)
        subject = statement.removeprefix("The ").partition(" ")[0]
        # After "`run` starts the server", "The port is 5000" is still about `run`.
        if is_about_code and not wording.names_code(subject):
            return True
        # With no name or number of its own, more on the same topic only explains what came before.
        if not _SPECIFIC.search(statement[1:]) and topics & content_words(statement):
            return True
        # "Uses a shared pool" and "Called from the worker" borrow their subject.
        if not share_subject and not _AFTER_VERBS.isdisjoint(wording.words(statement)[1:2]):
            return True
        if _governs(before) or leans(statement) or _points_back(wording.words(statement), earlier):
            return True
    return False


def _governs(statement: str) -> bool:
    """Whether it sets a scene for what follows, or a rule to which that may be an exception."""
    words = wording.words(statement)
    opens_with_scope = not wording.PREPOSITIONS.isdisjoint(words[:1])
    is_labelled = ": " in wording.masked(one_line(statement))
    sets_terms = not (wording.CONDITIONS | _UNIVERSALS | {"following"}).isdisjoint(words)
    return opens_with_scope or is_labelled or sets_terms or statement.endswith("?")


def _points_back(words: list[str], earlier: list[str]) -> bool:
    if words[:1] == ["there"]:
        words = words[2:]
    if not words or words[0] in wording.CONDITIONS | wording.PREPOSITIONS | wording.AUXILIARIES:
        return True
    if any(word.partition("'")[0] in _POINTERS for word in words):
        return True
    if words[0] in ("i.e", "e.g"):
        return True
    # "Guests may cancel. Members may not." leaves out its verb.
    if words[-1] in wording.AUXILIARIES | {"not"}:
        return True
    # "The image", after "the base image", is short for it.
    named_more_fully = set(earlier) - _after_the(earlier)
    return not named_more_fully.isdisjoint(_after_the(words))


def _after_the(words: list[str]) -> set[str]:
    return {word for article, word in pairwise(words) if article == "the"}
