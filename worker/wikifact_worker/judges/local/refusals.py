"""Does a sentence assert something lasting, or is it a guess, a question or a progress note?

They are matched on lower-case text in which quotations, code and names read `§`. A wording that a
fact about code can also have, such as "may", "should", "will" or "currently", is not among them.
"""

import re
from dataclasses import dataclass
from typing import Literal

from wikifact.text import wording

_I = r"i(?:'d| would)?(?: (?:really|strongly|personally|still|also|just|do|don't|do not))?"
_I_AM = r"(?:i'm|i am|im)"
_IS = r"(?:is|are|was|were)(?: (?:a bit|a little|kind of|pretty|really|very|rather|quite|just))?"
_HEDGE = r"(?:probably|perhaps|maybe|possibly|presumably|apparently|supposedly|hopefully|likely)"
_OPENING = r"^(?:\w+,? ){0,2}"
_WORKED = r"""(?:ran|reran|re-ran|pushed|fixed|finished|started|opened|committed|rebased|restarted
    |tried|edited|merged|deployed|kicked|reverted|completed|stashed|looked|read|launched|triggered)"""
# A last clause that says nothing but that what came before is uncertain.
AFTERTHOUGHT = re.compile(
    rf"""[,;]\ (?:(?:but|though|although)\ )?
    (?:i\ (?:think|believe|guess|suspect|assume|bet|reckon)|{_HEDGE}|iirc|afaik|imo|idk
      |(?:i'm\ |i\ am\ )?not\ (?:sure|certain)|i\ (?:could|may|might)\ be\ wrong
      |i\ (?:haven't|have\ not|didn't|did\ not)\ (?:confirm|verif|check)\w*(?:\ it|\ this|\ that)?
      |(?:that|this|it)(?:'s|\ is)\ (?:just|only)\ a\ (?:guess|hunch|theory))
    (?:\ yet)?[.!]?$""",
    re.VERBOSE,
)
# The model reads neither Russian nor German, so their adverbs of doubt are listed.
FOREIGN_HEDGE = re.compile(
    r"""(?<![\w-])(?:наверное?|(?:кажется|похоже)(?=,)|(?<!\w\ )возможно(?=,)|вероятно|по-моему
    |vielleicht|vermutlich|möglicherweise|(?<!sehr\ )(?<!nicht\ )wahrscheinlich|anscheinend)
    (?![\w-])""",
    re.VERBOSE | re.IGNORECASE,
)

# After one of these, a hedge describes something: "rows that are probably stale are dropped".
_CLAUSE_OPENERS = wording.CONDITIONS - {"after", "before", "without"} | wording.word_set(
    "that which who whose whether as and but so because since means says warns reports"
)
_CLAUSE_END = re.compile(rf"[,;:(]| (?:{'|'.join(sorted(_CLAUSE_OPENERS))}) ")
_REASON = re.compile(r"\b(?:because|since|so|otherwise)\b(?! far)|;")
_PLAIN = re.compile(r"\(?(?:[a-z]+(?:[-'][a-z]+)*|[\d./%]++)[),;:.!?]*")
_SPEAKER = re.compile(r"I(?:'[a-z]+)?|WIP:?|TODO:|IMO,?|IIRC,?|AFAIK,?")
_SHORT_OPENING = re.compile(r"(?:\w+ )?\w+, ")

_GUESS = "marks a guess. Check it, then send it as a plain statement with the evidence."
_OPINION = "marks an opinion. Send the measurement, decision or rule behind it, with its evidence."
_NOTE = "marks a passing status note. Send what will still be true when the task is over."
_QUESTION = "It is a question. Find the answer, then send that with its evidence."


def _any_of(*patterns: str) -> re.Pattern[str]:
    """Whole-word alternatives. A line break in a pattern is only layout; a space is a space."""
    joined = re.sub(r"\n *", "", "|".join(patterns))
    return re.compile(rf"(?<![\w'-])(?:{joined})(?![\w-])")


GUESS = _any_of(
    rf"(?:{_I}|we) (?:think|believe|suspect|guess|reckon|bet|doubt|feel|imagine|suppose|wonder)",
    rf"{_I} (?:assume|expect|presume|say|gather|recall|hope|have a (?:feeling|hunch))",
    rf"""{_I_AM} (?:\w+ )?(?:sure|certain|confident|convinced|unsure|guessing|assuming|inclined
    |thinking|leaning|under the impression)""",
    r"^(?:not|pretty|fairly|almost) (?:\S+ )?(?:sure|certain)",
    r"""my (?:\w+ )?(?:guess|hunch|theory|hypothesis|impression|suspicion|feeling|gut|bet
    |assumption|understanding|sense|take|intuition|opinion|recollection|money is)""",
    r"^(?:guess|hunch|hypothesis|theory|suspicion)(?= ?:)|^(?:guessing|think|reckon)(?= the| it)",
    r"^(?:no idea|unsure|seems|feels|(?:looks|smells|sounds) like|chances are|odds are)",
    r"afaik|afaict|iirc|imo|imho|idk|tbh|kinda|^probs?(?= an?| the| just)|something tells me",
    r"^if i (?:remember|recall|had to guess)|^(?:as far as|from what) i|^in my (?:view|experience)",
    rf"^(?:most )?{_HEDGE}(?=,| (?:the|an?|it|its|it's|this|that|there|we|§|because|\w+body)\b)",
    r"(?<!\bthe )(?<!\ba )(?<!\ban )(?:probably|presumably|apparently|supposedly|almost certainly)",
    r"""(?:is|are) (?:most )?(?:likely|possibly|perhaps)
    (?= (?:an?|the|from|due|caused|related|because|too|\w+ing)\b)""",
    r"^the (?:most )?(?:likely|likeliest|probable) (?:cause|culprit|reason|explanation)",
    r"^it(?:'s| is) (?:\w+ )?(?:plausible|probable|likely) (?:that|the)|wouldn't be surprised",
    r"^it (?:seems|appears|(?:looks|sounds) (?:like|as))|(?<!\bmay )(?<!\bcan )seems?",
    r"appears? to (?:be \w+ing|have \w+ed|\w+ (?:the|an?|§))",
    r"looks? like an? (?:\S+ ){0,2}(?:bug|problem|issue|leak|race|regression|typo|deadlock)",
    r"""(?:might|could)(?: not)? (?:explain|come from|be (?:(?!miss|pend|runn|str|\w*thing)\w+ing
    |caused|due|related|because|why|worth|that|the (?:\w+ )?(?:cause|reason|culprit|bottleneck)
    |an? (?:\w+ )?(?:bug|race|leak|problem|issue|regression)))""",
)
OPINION = _any_of(
    r"^(?:personally|honestly|frankly|ideally)|really (?:should|ought to)|^i would(?: not|n't)",
    r"^(?:we|someone) should(?! never| always| not| only)|^i (?:really )?(?:love|hate|wish|find)",
    r"would (?:\w+ )?(?:make (?:more )?sense|benefit from|work better)|needlessly",
    r"painfully|horribly|ridiculously|annoyingly|feels? (?:like|too|wrong|off|clunky|hacky)",
    r"would(?: \w+)? be (?:an? |much |far )?(?:better|nicer?|cleaner|simpler|easier|wise)",
    r"(?:is|are) (?:\w+ )?(?:hard|harder|unpleasant) to (?:read|follow|understand)",
    rf"""{_IS} (?:ugly|elegant|awful|terrible|horrible|clunky|hacky|messy|annoying|overkill
    |over-?engineered|overcomplicated|confusing|pointless|bloated|awkward|sloppy|convoluted
    |a (?:mess|nightmare|pain|mistake)|too (?:complicated|clever)|(?:much |far )?(?:nicer|uglier)
    |(?:badly|poorly) (?:designed|written|named)
    |(?:an?|the) (?:bad|poor|wrong|right|better|best) (?:idea|choice|fit|design|approach))""",
)
PROGRESS = _any_of(
    rf"""{_OPENING}{_I_AM} (?:\w+ )?(?:(?!using)\w+ing|done|stuck|blocked|about to|halfway
    |in the middle|on step)""",
    rf"""{_OPENING}i(?:'ll| will| plan to| (?:still |now |first )?(?:need|have) to)
    (?! always| never| not| only)""",
    rf"{_OPENING}(?:let me|i(?:'ve| have)?(?: now| already)? {_WORKED}|i(?:'ve| have) been \w+ing)",
    r"i(?:'ve| have)? just|^i (?:haven't|have not) .{1,80} yet|^i still|(?:asked|told) me to",
    rf"^so far,? i|^just {_WORKED}|^the (?:\w+ ){{1,3}}i(?: (?:started|launched|kicked|triggered))",
    r"^i(?:'ve| have) .{1,60} (?:so far|right now|at the moment)",
    r"""my (?:\w+ )?(?:plan|branch|task|changes?|edits?|patch|run|working (?:tree|copy)|next|todo
    |progress|session|attempt|fix|pr|draft|backfill|build)|my (?:\S+ ){1,4}(?:is|are) \w+ing""",
    r"^(?:wip|todo|next steps?|next up|up next)(?= ?:|$)|^(?:brb|gonna|moving on|that's done)",
    r"^(?:(?:almost|nearly|all) )?(?:done|finished)(?= with| w/| the| \w+ing the| ?[.,;!]|$)",
    r"^(?:about|going|still need) to|^(?:blocked|stuck) on|^(?:halfway|partway) (?:through|thru)",
    r"(?:is|are) (?:almost|nearly|half) (?:done|finished)|(?:is|are) \d+% (?:done|complete)",
    r"(?:is|are) (?:now |currently )?at \d+ (?:of|out of) \d+",
    r"^(?:\d+/\d+|\w+ of) (?:\w+ ){0,7}(?:done|\w+ed) so far",
    r"^(?:step )?\d+(?:/| of )\d+ (?:is )?done",
    r"(?:is|are) still (?:running|building|in progress|failing)(?= ?[.,]|$)",
    r"(?:is|are) (?:running|building|passing|failing|down|red|stuck)(?: \S+){0,5} right now",
    r"^(?:we're|we are) (?:about to|halfway)|^the next step is|^(?:hold on|hang on|stand by)",
    r"^will (?:now |then )?(?:check|look|investigate|report|resume|continue|pick)(?! if| every)",
    r"^(?:\S+ ){1,5}just (?:finished|started|failed|passed)",
    r"(?:is|are) (?:currently|now) (?:running|building|deploying|in progress)(?= ?[.,]|$)",
    r"tests are (?:passing|failing|green|red)(?: \S+){0,3} (?:now|again)",
)
# Guesses use these, and so do facts: "the cached row might be stale".
DOUBTFUL = _any_of(_HEDGE, r"might|seems?|(?:may|could) (?:be|have)|i|i'\w+|my")


@dataclass(frozen=True)
class Refusal:
    kind: Literal["belief", "transient"]
    reason: str
    sure: bool = True


def refusal(sentence: str) -> Refusal | None:
    """Why the sentence is no fact. It is sure only of a cue that governs the main clause."""
    text = _own_words(sentence)
    opens_as_question = text.partition(" ")[0] in wording.AUXILIARIES
    if sentence.endswith("?") and (opens_as_question or re.search(r"[a-z\d]\?+$", text)):
        return Refusal("belief", _QUESTION)
    if cue := AFTERTHOUGHT.search(text) or _foreign_hedge(sentence):
        return Refusal("belief", _quoting(cue, _GUESS))
    main_end = _main_clause_end(text)
    # A remark that comes with its reason holds something lasting.
    is_bare = not _REASON.search(text)
    found = []
    if cue := GUESS.search(text):
        found.append(Refusal("belief", _quoting(cue, _GUESS), cue.start() < main_end))
    if cue := OPINION.search(text):
        found.append(Refusal("belief", _quoting(cue, _OPINION), is_bare and cue.start() < main_end))
    if cue := PROGRESS.search(text):
        found.append(Refusal("transient", _quoting(cue, _NOTE), is_bare and cue.start() < main_end))
    if cue := DOUBTFUL.search(text):
        found.append(Refusal("belief", _quoting(cue, _GUESS), sure=False))
    return max(found, key=lambda one: one.sure, default=None)


def _foreign_hedge(sentence: str) -> re.Match[str] | None:
    """In Russian and German a comma opens every subordinate clause."""
    mask = wording.masked(sentence)
    cue = FOREIGN_HEDGE.search(mask)
    return cue if cue and "," not in mask[: cue.start()].removesuffix(", ") else None


def _own_words(sentence: str) -> str:
    """Without quotations, code and names: the Maybe type and "likely_fraud" hedge nothing."""
    own = []
    for position, word in enumerate(wording.masked(sentence).replace("’", "'").split()):
        if _SPEAKER.fullmatch(word) or (position == 0 and word[1:] == word[1:].lower()):
            word = word.lower()
        own.append(word if _PLAIN.fullmatch(word) else "§" + word[len(word.rstrip(",;:.!?")) :])
    return " ".join(own)


def _main_clause_end(text: str) -> int:
    opening = _SHORT_OPENING.match(text)
    end = _CLAUSE_END.search(text, opening.end() if opening else 0)
    is_conditional = text.partition(" ")[0] in wording.CONDITIONS
    return 1 if is_conditional else end.start() if end else len(text)


def _quoting(cue: re.Match[str], remedy: str) -> str:
    shown = re.sub(r"\bi\b", "I", cue[0].replace("§", "…").strip(" ,;.!"))
    return f'"{shown}" {remedy}'
