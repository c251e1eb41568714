"""Turns the corrections in transcripts into drafts, reworded and sorted by where they belong.

The patterns are written as the scanner's are; see `transcripts.grammar`.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from wikifact.domain import limits
from wikifact.domain.drafts import NewDraft, Target
from wikifact.domain.fields import now
from wikifact.errors import NotFound
from wikifact_cli.transcripts.english import ENGLISH
from wikifact_cli.transcripts.grammar import pattern
from wikifact_cli.transcripts.russian import HABITUAL
from wikifact_cli.transcripts.scanner import QUOTATION, Candidate, grammar_of, plain, scan

# Opens a clause, and adds nothing to it.
LEAD_IN = r"""erm?|whoa|just so you know
    |h+m+|u+h+|u+m+|ugh|argh|oh|ah|hey|please|pls|btw|fyi|sorry|yeah|dude|nope|nah|actually
    |technically|in fact|but|and|also|i think(?= you)|by the way|for the record|to be clear|heads up
    |(?:no+|yes|ok|okay|well|wait|hold on|hang on)
        (?=$| (?:no|but|so|we|i|it|it's|that's|the|don't|use(?! of| in| for))(?:$| ))
    |from now on|going forward|for future reference|remember that|keep in mind(?: that)?|note that
    |(?:can|could|would) you(?= (?:please )?(?:stop|quit))
    |ну|да|ой|блин|эй|хм+|слушай|смотри|пожалуйста|кстати|вообще-то|на самом деле|погоди|подожди
    |впредь|на будущее|но|спасибо|нет(?= мы )"""

# A whole clause that only objects.
OBJECTION = r"""no+|wrong(?: \S+){0,2}|incorrect|stop|close|almost|negative
    |careful|correction|again|remember
    |note|rule|reminder|thanks|(?:one |small |quick |another )+(?:more )?(?:thing|note)(?: for .*)?
    |(?:still )?not (?:quite|exactly|really|so|true|right)|(?:way |far )?too \w+|believe it or not
    |нет(?: нет| же)*|неа|стоп|стой|запомни|учти|поправка|имей в виду|мимо|слишком \w+
    |(?:опять |снова )?(?:не ?верно|не ?правильно|не (?:так|то|совсем(?: так)?))"""

# Opens a clause about the conversation, and not about the project.
STEER = r"""(?:that|this|it)(?:'s| is| was)(?: all| still| just| completely)?[ ]
        (?:wrong|incorrect|backwards|false|overkill|(?:way )?too|the (?:wrong|opposite)
            |not (?:true|right|correct|how|what|it|quite))
    |(?:that|this) (?:isn'?t (?:the|what|it|right|how))
    |(?:that|this) (?:won'?t|doesn'?t|isn'?t going to) work
    |you (?:just |still |also )?(?:(?!need)\w+ed|forgot|broke|made|gave|got|said|wrote|left|put|did
        |didn'?t|were|are|misread|misunderstood|overwrote|should have|shouldn'?t have)
    |you're|you've|your(?!.* (?:must|should|always|never))
    |(?:so )?(?:the|those|that) (?:\S+ ){1,3}you(?: \w+ed|'re \w+ing)
    |i (?:meant|wanted|asked|disagree|didn'?t|never (?:said|asked)|should have)
    |i said|how many times|why \S+ you|who told|where did|try again|read it
    |(?:revert|undo|roll back|scrap|scratch)(?=$| (?:that|this|it|the|your|what)\b)
    |(?:put|change|move|switch) (?:\S+ ){1,3}back|not (?:that|this|there|those)
    |the (?:other(?: \w+)?|(?:\w+ )?one(?: \w+)?)$
    |ты(?! должен| всегда| никогда)|тво\w+|зачем|почему|сколько раз
    |я (?:\w+ )?(?:имела? в виду|не просила?|хотела?)|верни|откати
    |отмени|переделай|это не (?:то|так)|не (?:этот|эту|эта|тот|ту|та|те|там|туда)"""

# What reports an instruction, and what states it directly.
REPORTED = {
    r"i(?: already|'ve| have)? (?:told|asked) you (?:\w+ )?(?:not to|to not)": "Do not",
    r"i(?: already|'ve| have)? (?:told|asked) you (?:before |already )?(?:to|that)": "",
    r"i(?: already|'ve| have)? told you(?: before| already)?": "",
    r"i(?:'d| would) rather you didn'?t": "Do not",
    r"you keep forgetting to": "Do not forget to",
    r"you keep(?= \w+ing)": "Stop",
    r"я (?:же |ведь |уже |тебе )*(?:просил|говорил|сказал)а?": "",
}

# The rest is about this turn only.
PASSING = r"""yet|for now|this time|right now|for the moment|just this once|this one|that one
    |пока|сейчас|на этот раз"""

# What might be is no fact.
SUPPOSING = r"would|might|maybe|бы|наверное"

# Makes an instruction hold beyond the work in hand.
GENERAL = r"""use|instead|rather than|not|never|every\w*|all|any\w*|each|only
    |when|before|after|[a-z]{3,}s|вместо|не|все\w*|кажд\w+|люб\w+|только"""

# Tells the agent how to work: at the start of a clause, and anywhere in one.
ORDER = rf"""don'?t|do not|never(?= \w+ \w)|always|avoid|(?:stop|quit) \w+ing|only use|prefer|stick
    |hands off|you (?:need|have) to
    |keep|leave|ask|answer|reply|remember|make sure|whenever|every time|next time|before|no \w+
    |i (?:prefer|like|hate|want|don'?t)|i'd|under no|so (?:don'?t|do not|never|always)
    |не (?:\w+(?:[аяуео]й|[иь])(?:те)?|надо|нужно)|никогда|всегда|хватит|перестань|никаких|перед
    |{HABITUAL}"""
DUTY = r"""must|should|shouldn'?t|(?:has|have) to be|needs? (?:a|an|to be)|not allowed|forbidden
    |off[- ]limits|convention|style|policy|we (?:always|never|write|name|prefer)|please
    |from now on|going forward|for future reference|for the future|rule|(?:every|all) (?:new|public)
    |how we (?:do|work|like)|we .* (?:prs?|commits?|branch names?|docstrings?|comments)
    |(?:tests?|code|files?|\w+s) (?:go|goes|belongs?) (?:in|next|under|into)
    |долж(?:ен|н[аоы])|нельзя|запрещен\w*|обязательн\w+|принято|впредь|запомни|на будущее"""

# A subject that only the conversation can explain.
POINTER = r"it|it's|that|that's|this|these|those|they|they're|это|этот|эта|эти|он|она|оно|они|там"

# Words that are safe to capitalise: any other may be a name, such as pnpm.
COMMON = rf"""{POINTER}|{ORDER}|we|we're|we've|our|the|a|an|all|every|there|there's|in|use|only
    |anything|everything|nothing|[а-я]+"""

_CLAUSE_END = re.compile(r"[,:;]\s+|\s+(?:--?|–)\s+|\s*—\s*|\s(?=but )")
_SENTENCE_END = re.compile(r"(?<=[.!?…])(?<!e\.g\.)(?<!i\.e\.)\s+|\n+")
# It completes the clause before it, and falls with it.
_DEPENDENT = r"not|so|because|which|or|а|что|чтобы|потому что"
_YOU_SAID = re.compile(r",? (?:like|as) you (?:wrote|said|did|assumed|claimed)$", re.IGNORECASE)

_FEWEST_WORDS = 3
# With a pointer for its subject, a statement this short says nothing by itself.
_FEWEST_WORDS_AFTER_POINTER = 5
_NAME_OR_VALUE = re.compile(r"\d|`|\w[_./]\w|\s[A-Z]")

# Claude Code cuts a folder's name here, and appends a hash.
_NAME_CHARS = 200


def wording(message: str) -> str:
    """Empty if the message only objects."""
    sentences = (_sentence(text) for _, text in _split(_SENTENCE_END, message))
    return " ".join(filter(None, sentences))


def clauses(text: str) -> list[str]:
    """As the phrases see them."""
    return [
        plain(clause).strip(".!?; ")
        for _, sentence in _split(_SENTENCE_END, text)
        for _, clause in _split(_CLAUSE_END, sentence)
    ]


def needs_a_subject(text: str) -> bool:
    return bool(pattern(POINTER).match(plain(text)))


def _sentence(written: str) -> str:
    parts = list(_split(_CLAUSE_END, written.strip().rstrip(".!?;… ")))
    kept, dropped = "", False
    for position, (separator, clause) in enumerate(parts, 1):
        bare = _bare(clause)
        asks = position == len(parts) and written.endswith("?") and not _is("stop|quit", bare)
        if asks or _steers(bare) or (dropped and _is(_DEPENDENT, bare)):
            dropped = True
        elif bare:
            # Inside a sentence, "but" and "and" carry meaning.
            kept += separator + clause if kept else bare
            dropped = False
    text = " ".join(_YOU_SAID.sub("", kept).split())
    if not any(map(str.isalnum, text)):
        return ""
    capitalised = text[0].upper() + text[1:] if _starts_plainly(text) else text
    return capitalised if text.endswith(('."', '!"', '?"')) else capitalised + "."


def _bare(clause: str) -> str:
    clause = clause.strip()
    while lead := pattern(LEAD_IN).match(_folded(clause)):
        clause = clause[lead.end() :].lstrip()
    for reported, direct in REPORTED.items():
        if found := pattern(reported).match(_folded(clause)):
            return (direct + clause[found.end() :]).strip()
    return clause


def _starts_plainly(text: str) -> bool:
    return _is(COMMON, text) or _is(ENGLISH.task, text)


def _steers(clause: str) -> bool:
    return _is(STEER, clause) or bool(pattern(OBJECTION).fullmatch(plain(clause)))


def _is(source: str, clause: str) -> bool:
    return bool(pattern(source).match(plain(clause)))


def _folded(text: str) -> str:
    """Lower case, with each character in its place."""
    return "".join(char.lower()[0] for char in text).replace("’", "'")


def _split(boundary: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    """Each piece with the separator before it. A quotation is never cut."""
    shadow = QUOTATION.sub(lambda quoted: "_" * len(quoted[0]), text)
    start, separator = 0, ""
    for found in boundary.finditer(shadow):
        yield separator, text[start : found.start()]
        start, separator = found.end(), found[0]
    yield separator, text[start:]


def sort(message: str) -> tuple[Target, str]:
    """The target and the wording. Noise keeps the user's words."""
    text = wording(message)
    # With its secret masked, the message has nothing left to teach.
    target = "noise" if "[secret]" in message else _target(message, text)
    return target, message if target == "noise" else text


def _target(message: str, text: str) -> Target:
    words = len(text.split())
    if words <= 1:
        return "noise"
    parts, grammar = clauses(text), grammar_of(plain(text))
    orders = [part for part in parts if pattern(ORDER).match(part)]
    if any(map(pattern(PASSING).search, orders)):
        return "noise"
    if orders or pattern(DUTY).search(plain(message)):
        return "note"
    if pattern(grammar.task).match(parts[0]):
        return "note" if _lasts(plain(text)) else "noise"
    if pattern(SUPPOSING).search(parts[0]):
        return "noise"
    vague = needs_a_subject(text) and words < _FEWEST_WORDS_AFTER_POINTER
    fragment = words < _FEWEST_WORDS or not pattern(grammar.predicate).search(plain(text))
    return "noise" if (vague or fragment) and not _NAME_OR_VALUE.search(text) else "wiki"


def _lasts(instruction: str) -> bool:
    passing = pattern(PASSING).search(instruction)
    return not passing and bool(pattern(GENERAL).search(instruction))


def project_transcripts(*folders: Path) -> list[Path]:
    """Those of the conversations that Claude Code began in one of the folders."""
    projects = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
    found: set[Path] = set()
    for folder in folders:
        name = re.sub("[^A-Za-z0-9]", "-", unicodedata.normalize("NFC", str(folder.resolve())))
        stem = name if len(name) <= _NAME_CHARS else name[:_NAME_CHARS] + "-*"
        found.update(projects.glob(f"{stem}/*.jsonl"))
    if not found:
        raise NotFound(
            f"{projects} holds no transcript for {folders[0]}; run this where you start"
            " Claude Code, or name the transcripts"
        )
    return sorted(found)


def drafts_in(transcript: Path) -> list[NewDraft]:
    # Here, so that the other commands start without the secret scanner.
    from wikifact.safety.secrets import mask

    drafts = []
    for candidate in scan(transcript):
        # Before rewording, which may drop the words by which a secret is known.
        quote = mask(candidate.text)
        target, text = sort(quote)
        drafts.append(
            NewDraft(
                target=target,
                text=text,
                quote=quote,
                learned_from=_origin(candidate),
                observed_at=_said_at(candidate),
            )
        )
    return drafts


def _origin(candidate: Candidate) -> str:
    message = candidate.uuid or f"L{candidate.line}"
    most = limits.LABEL_CHARS
    return f"claude-code:{candidate.session_id[:most]}#{message[:most]}"


def _said_at(candidate: Candidate) -> datetime | None:
    """None for a time that is missing or cannot be true, which must not cost the draft."""
    try:
        moment = datetime.fromisoformat(candidate.timestamp or "")
    except ValueError:
        return None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment if datetime.fromtimestamp(0, UTC) < moment <= now() else None
