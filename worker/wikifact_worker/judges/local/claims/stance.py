"""Guesses and notes that show in a sentence's grammar: its person, tense, modal or time.

Like the cues, most read lower-case text in which quotations, code and names are `§`.
"""

import re
from itertools import pairwise

from wikifact.domain import grammar
from wikifact_worker.judges.local.claims.cues import ACTIVITY, any_of, one_of

_AUXILIARY = one_of(grammar.AUXILIARIES)
_PREPOSITION = one_of(grammar.PREPOSITIONS)
_ARTICLE = "(?:the|an?|§)"
_IRREGULAR_PASTS = grammar.word_set(
    """broke brought built came cost cut found gave got hid kept led left let lost made meant put
    ran reran sent set threw took went wrote"""
)
_PAST = rf"(?:[\w-]+[^e\W]ed|{one_of(_IRREGULAR_PASTS)})"
_PARTICIPLE = r"(?:\w+ed|been|broken|come|gone|got|run|taken)"
# The stem has a vowel, which tells "trying" from "ping" and "string".
_ING = r"(?!during|\w*thing)[^\Waeiouy]*[aeiouy][\w-]*ing"
_COUNT = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|half|few)"
_NOW = r"(?:right now|just now|at (?:the|this) moment|atm)"
_SOON = rf"(?:{_NOW}|now|next|soon|shortly|later|today|tomorrow|tonight|so far|yet)"
_END = r"(?= ?[.,;!]|$)"
_THOUGHT = r"""(?:think|thought|believ|suspect|guess|reckon|bet(?:ting)?\b|doubt|imagin|suppos
    |presum|assum|figure\b|recall|remember|heard|know|tell\b|understand|mistaken|wrong|sure)\w*"""
_SURMISE = "maybe|perhaps|arguably|reportedly|allegedly|conceivably|surely"

_BELIEF = any_of(
    r"""i(?:'d|'m| am| would| can't| cannot)?(?: \w+ly)? (?:thought|figure|heard|imagine|betting
    |recall|rather|dislike)""",
    # An opening aside on the speaker's own mind.
    rf"^(?:if|as|for|from)(?: \w+){{0,2}} i(?:'\w+)?(?: \w+){{0,2}} {_THOUGHT}",
    r"^(?:to|if you \w+) me(?=,)",
    rf"^(?:{_SURMISE})(?! {_AUXILIARY}| \w+s {_ARTICLE}| \w+s {_AUXILIARY})",
    rf"(?:is|are|was|were|has|have) (?:{_SURMISE})",
    rf"^(?:possibly|likely)(?= just| {_PAST} {_PREPOSITION})",
    r"seemed|smells like|would have been (?:an? )?\w+er",
    r"^(?:it )?(?:may|might|could)(?: just| also)? be(?= that| an? | the | \S+$)(?!.* or )",
)
_LAST_ASIDE = any_of(
    rf"""(?:(?<=[,;] )|(?<=\())(?:(?:but|though|although|if|as far as|from what) )?
    i(?:'\w+)?(?: \w+){{0,2}} {_THOUGHT}(?: \w+ly| right)?(?=\)?[.!]?$)"""
)
# A modal or a linking verb that holds back from asserting one past or present state.
_SPECULATION = any_of(
    rf"(?:may|might|could) have {_PARTICIPLE}(?= {_PREPOSITION}| the| {_PAST}|{_END})",
    rf"^some(?:one|body|thing) (?:might|(?:may|could|must) have {_PARTICIPLE})",
    rf"must be {_ING}(?= (?:up )?{_ARTICLE} )|could be the(?! same|.* or )",
    r"^there (?:might|could) be (?:an?|some\w+)(?! \w+ of| few)",
    rf"(?<!\bthe )(?<!\bmost )(?<!\ba )likely(?= {_PAST}\b)|(?:is|are) possibly(?= \w+ to)",
    r"^it(?:'s| is) (?:\w+ )?(?:possible|conceivable|unclear|doubtful)(?= that| the| whether| if)",
    r"appears? to be|ought to|(?<=\w )feels?(?= \w+[.!]?$)",
    r"(?:is|are|was|were) (?:much |far )?(?:better|worse) than(?!.*\d)",
)

_OPENING = r"^(?:(?:ok|okay|now|next|then|so|first|for now|right now),? )*"
_NOTE = any_of(
    # What the speaker has just done, is in the middle of, or will do.
    rf"{_OPENING}i(?:'ve| have)? {_PAST}(?= an? (?:[a-z]+ ){{1,2}}(?:to|for) | .* and am )",
    rf"{_OPENING}i(?:'ve| have|'m| am)? .{{1,80}} (?:{_NOW}|so far|next){_END}",
    rf"{_OPENING}i (?:was (?:about to|{_ING})|temporarily|have {_COUNT} (?:more|.* left))",
    rf"^the (?:\S+ ){{1,3}}i(?:'m| am|'ve been) (?!using){_ING}",
    r"^(?:once|when|after|as soon as) [^,]{1,80},? i(?:'ll| will)(?! always| never| not| only)",
    r"^(?:in|for|during) this \w+,? i|^the user (?:wants|needs) me to(?! always| never)",
    rf"{_OPENING}let's(?! §)|^(?:now|next|then),? we(?:'ll| will)(?!.*\d)",
    rf"^we(?:'re| are) (?:still|currently) (?!using|runn){_ING}(?: on| for)? the",
    # Something under way, at a time that is told only from the moment of speaking.
    rf"(?:is|are) (?:{_ING}|in progress|down)(?: {_PREPOSITION}(?: [a-z]+){{1,3}})? {_NOW}{_END}",
    rf"^{_NOW},? (?:\S+ ){{1,4}}(?:is|are) (?:{_ING}|down){_END}",
    rf"(?:is|are) (?:still|currently) {_ING}(?= {_PREPOSITION} my )",
    rf"(?:is|are) (?:now |still )?at \d+% {_NOW}",
    rf"^still {_ING} {_PREPOSITION}(?!.* {_AUXILIARY} )",
    rf"^will (?!not|never|be|only|always)\w+(?= [a-z ]*\b{_SOON}[.!]?$)",
    # A count of the work done or left.
    rf"^so far,? {_COUNT} (?:of|out of)|^(?:step|task) \d+ of \d+(?: is \w+)?{_END}",
    rf"(?:^|(?<=, )){_COUNT}(?: [a-z]+){{1,2}} (?:to go|left to \w+|remaining){_END}",
    r"^about halfway through|^(?:currently|still|now) (?:on|at) (?:step|task)",
)
# With no subject or finite verb, these can only be about the speaker's work.
_SUBJECTLESS = any_of(
    rf"{_OPENING}{_ING}(?: (?:up|down|out|off|through))?(?= (?:the|an?|my|whether|why|if) )",
    rf"^{_ING}(?= [a-z ]+ (?<!for )(?:now|next)[.!]?$)",
    rf"^{_PAST}(?! {_PREPOSITION} )(?: [^\s,]+){{0,4}}, (?:now )?{_ING}",
    rf"^(?:\S+ ){{1,2}}(?:in progress|still {_ING}){_END}",
)
BEFORE_NOUNS = (grammar.DETERMINERS - {"only"}) | grammar.PREPOSITIONS | {"my"}
_BEFORE_ARTICLES = (
    grammar.PREPOSITIONS
    | grammar.CONNECTIVES
    | grammar.word_set("all up down out off whether why if")
)

_FOREIGN_HEDGE = re.compile(
    r"""(?<![\w-])(?:наверное?|кажется(?=,)|похоже(?=,)|(?<!\w\ )возможно(?=,)|вероятно
    |по-моему|думаю|скорее\ всего|вроде\ бы|может\ быть(?=,)|vielleicht|vermutlich|möglicherweise
    |(?<!sehr\ )(?<!nicht\ )wahrscheinlich|anscheinend|ich\ (?:glaube|denke|vermute))(?![\w-])""",
    re.VERBOSE | re.IGNORECASE,
)


def belief(text: str) -> re.Match[str] | None:
    return _BELIEF.search(text)


def speculation(text: str) -> re.Match[str] | None:
    """A second clause gives the setting of a general truth: "by the time the job runs"."""
    if not (cue := _SPECULATION.search(text)):
        return None
    rest = text[cue.end() :]
    return None if re.search(r"\b(?:so|because|the \w+ the)\b", rest) else cue


def aside(sentence: str) -> re.Match[str] | None:
    """A hedge over the whole sentence, which is read as it came, with its brackets and script."""
    if cue := _LAST_ASIDE.search(sentence.lower().replace("’", "'")):
        return cue
    # In Russian and German a comma opens every subordinate clause.
    mask = grammar.masked(sentence)
    cue = _FOREIGN_HEDGE.search(mask)
    return cue if cue and "," not in mask[: cue.start()].removesuffix(", ") else None


def note(text: str) -> re.Match[str] | None:
    if cue := _NOTE.search(text):
        return cue
    # "Following the RFC, ids use UUIDs" goes on to a main clause.
    if not (cue := _SUBJECTLESS.search(text)) or re.search("[,:]", text[cue.end() :]):
        return None
    # A verb in the clause that is asked about is not the sentence's own.
    main = re.sub(r"^(\w+ (?:whether|why|if)) (?:\S+ ){1,4}?(?:is|are|\w+ed)\b", r"\1", text)
    if ACTIVITY.search(text):
        # Before a last word of time, a word in -s is a plural: "running the unit tests now".
        main = re.sub(rf"(?<=\w{{3}})s {_SOON}[.!]?$", "", main)
    words = grammar.words(main)
    # What takes an object is a verb, whatever its ending: "shrank the image".
    takes_object = "," not in text and any(
        after in ("the", "a", "an") and word not in _BEFORE_ARTICLES and before != "to"
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
    )
    return None if takes_object or has_verb(words) else cue


def has_verb(words: list[str]) -> bool:
    """A subject in -ing is singular, so its verb is an auxiliary, ends in -s or is a past."""
    return any(
        word in grammar.AUXILIARIES
        or ((word.endswith(("s", "ed")) or word in _IRREGULAR_PASTS) and before not in BEFORE_NOUNS)
        for before, word in pairwise(words)
    )
