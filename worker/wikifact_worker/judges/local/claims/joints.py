"""The places where a sentence could come apart. Most turn out to join only words."""

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import CLEAR, parse
from wikifact_worker.judges.local.claims.tokens import Tokens, find, lows

JOINERS = v.words("and but whereas &")
AFTER_COMMA = JOINERS | v.words("while yet plus although though")
_DASHES = v.words(", — – --")


def cut(tokens: Tokens, verb_at: int) -> list[tuple[Tokens, Tokens]]:
    """The sentence cut at each possible joint after its verb, as pairs of joint and piece."""
    pieces: list[tuple[Tokens, Tokens]] = []
    link: Tokens = ()
    start, i, in_pair = 0, verb_at + 1, False
    while i < len(tokens) - 1:
        word = tokens[i].low
        end = i + 1
        # "between requests and identifies itself" is no pair.
        following = tokens[end].entry
        in_pair = in_pair and not (word == "and" and "s" in following.forms and not following.noun)
        if word == "and" and (in_pair or _is_fixed_pair(tokens, i)):
            in_pair = False
        elif word in JOINERS | _DASHES and i > start:
            end += word in _DASHES and tokens[end].low in AFTER_COMMA
            if end < len(tokens) and not (word == "," and _ends_lead(link, tokens[start:i])):
                pieces.append((link, tokens[start:i]))
                link, start = tokens[i:end], end
        in_pair = in_pair or word in ("between", "both")
        i = end
    return [*pieces, (link, tokens[start:])]


def _is_fixed_pair(tokens: Tokens, at: int) -> bool:
    return {tokens[at - 1].entry.lemma, tokens[at + 1].entry.lemma} == {"read", "write"}


def _ends_lead(link: Tokens, piece: Tokens) -> bool:
    is_lead = piece[0].low in v.CONDITIONS or (piece[0].low in v.PREPOSITIONS and len(piece) < 4)
    return len(link) > 1 and is_lead


def with_whole_subject(piece: Tokens, pieces: list[tuple[Tokens, Tokens]]) -> Tokens:
    """After ", and" the next "and" may be inside a subject: "the loans and fines pages need"."""
    if not pieces or lows(pieces[0][0]) != ["and"] or find(piece, v.PREPOSITIONS) < len(piece):
        return piece
    joined = piece + pieces[0][0] + pieces[0][1]
    clause = parse(joined)
    if clause and clause.weight >= CLEAR and clause.verb_at > len(piece) + 1:
        del pieces[0]
        return joined
    return piece
