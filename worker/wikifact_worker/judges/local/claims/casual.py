"""Guesses and progress notes as they are dashed off, with no subject: "prob dns", "on it"."""

from wikifact_worker.judges.local.claims.cues import ACTIVITY, any_of

_END = r"(?= ?[.,;!]| -| §$|$)"
_START = r"(?:^|(?<=[,;] )|(?<=- ))(?:(?:ok|okay|hmm+|so|now|still|just|and|then),? )*"
_SOON = r"(?:next|now|shortly|soon|later|tomorrow|tonight|in a (?:bit|sec|min|minute|moment))"
_JOB = r"""(?:tests?|suite|build|ci|deploy|migrations?|backfill|lint|job|run|install|rebase|pipeline
    |refactor|import|export|benchmark|scan|pr|fix|patch|checks?|upgrade|rollout|review|reindex)"""
_DID = r"(?:[\w-]+(?:ed|'d)|ran|reran|found|wrote|got|made|built|rebuilt|read|hit|sent)"
_BUSY = r"""(?:running|building|compiling|installing|deploying|rebuilding|in progress|underway
    |in flight|ongoing|going|churning|kicked off|queued|pending|finishing|rerunning)"""

GUESS = any_of(
    r"""(?<!\bthe )(?<!\ba )(?:prob|probs|probly)
    (?! (?:of|is|threshold|score|cutoff|column|field|value|dist\w*|[\d§])(?!\w))(?!$)|, probs?$""",
    rf"""{_START}(?:think|thinking|reckon|bet|betting|believe|assuming|leaning|doubt|hoping)
    (?= (?:the|it|it's|its|this|that|we|there|towards?|so)\b| \S+(?: \S+)? (?:is|are|was|has)\b)""",
    rf"{_START}(?:could|may|must) be(?= an? | the | just | some| \S+$| \S+ (?:issue|thing|bug))",
    rf"{_START}(?:guess|gut (?:says|feel\w*)|hunch|no clue|wonder(?:ing)?|sounds like|hmm+)(?! §)",
    rf"{_START}(?:kinda |sorta )?(?:looks like|looks to|smells|appears|suspecting|not convinced)",
    r"not (?:100%|totally sure|positive)(?= but| sure| on| tho|,|$)|\d+% (?:sure|certain)",
    r"^(?:i |id |i'd )?(?:don't|do not) (?:think|believe)|^(?:id|would) (?:guess|say|bet|assume)",
    r"^guessing(?= §)|^feels (?!of)\w+",
    r"kinda|sorta|or (?:something|smth|sth)$|i guess|methinks|ig$|don't quote me",
    r"(?:pretty|fairly|quite) (?:sure|certain|confident)|can't (?:tell|say|confirm)",
    r"(?:haven't|didn't|not) (?:checked|verified|confirmed|check|verify)(?: yet| tho)?$",
    r"from memory(?=,| but)|off the top of my head|(?:wild|educated|rough) guess|at a guess",
    r"(?:is|are|its|it's) (?:\w+ )?(?:meh|janky|garbage|trash|sus|dumb|cursed|sketchy)|sucks",
)
PROGRESS = any_of(
    rf"^(?:ok,? )?(?:on it|ack|got it|will do|one sec|sec|bbl|almost there|nearly there){_END}",
    rf"back in (?:\d+|§|a (?:bit|few|sec|min))(?: min\w*)?{_END}|{_START}eta(?= [\d§])",
    rf"""{_START}(?:gonna|lemme|gimme|(?:on ?to|on with) the|about to|trying to|need to|gotta
    |time to|off to)""",
    rf"{_START}(?:will|i'll|ill) (?!not|never|be|only|always|fail)\w+(?: \S+){{0,8}} {_SOON}{_END}",
    rf"""{_START}will (?:check|look|investigate|dig|report|follow up|circle|ping|revisit|confirm
    |verify|rerun|push|update|try|test|fix|post|finish|tackle)""",
    rf"{_START}(?:waiting (?:on|for)|blocked (?:on|by)(?! default)|stuck (?:on|at)|working on)",
    rf"{_START}\w+ing(?: (?!is|are)\S+){{0,6}} (?:now|next|atm|rn|again){_END}",
    rf"^(?:\S+ ){{0,2}}{_JOB} (?:still |now )?{_BUSY}(?: now| rn| atm| again)?{_END}",
    rf"^(?:\S+ ){{1,3}}(?:still (?:{_BUSY}|failing|red)|in progress|underway|almost done){_END}",
    rf"""^(?:\S+ ){{0,2}}{_JOB} (?:is |are )?(?:done|green|red|passed|passing|finished|up|pushed)
    (?: now| again| locally)?{_END}""",
    rf"""\d+(?:/| of | out of )\d+ (?:\w+ )?(?:complete|{_DID}|passing
    |left){_END}(?<!required)(?<!needed)""",
    rf"{_START}(?:\d+|§|one|two|three|few) (?:\w+ ){{0,2}}(?:left|remaining|to go){_END}",
    rf"{_START}(?:on )?(?:step|attempt|batch|file) \d+(?:/| of )\d+{_END}|so far{_END}|rn{_END}",
    rf"^wip(?! (?:limit|cap|column|branch|commit|pr|label|tag|prefix)s?\b)|\(wip\)|wip{_END}",
    rf"{_START}(?:\S+ ){{1,3}}(?:up next|is next)|(?<=, )(?:\S+ ){{1,2}}next{_END}",
    rf"^(?:{_DID}(?: [^\s,]+){{0,4}}|(?:[^\s,]+ ){{1,3}}(?:{_DID}|done|up)), (?:now )?{ACTIVITY}",
    rf"^{_DID}(?: [^\s,]+){{0,3}}(?:,| and| \+) (?:pushed|committed|rebased|reran|merged)$",
    rf"^half (?:of )?the \w+ {_DID}$|^(?:ok|okay),? (?:done|finished)",
    rf"""(?:pass(?:es|ing)?|fail(?:s|ing)?|broken|works?|green|red|clean
    |good)(?: \w+)?, (?:now )?{ACTIVITY}""",
    r"""^(?:opened|raised|filed|pushed|merged|submitted|committed) (?:pr|mr|ticket|fix|patch
    |branch)(?: §| \d+)?$""",
    r"(?:half|mostly|partly|nearly|almost) (?:done|finished)(?! by| in| with| via| on)|left to do",
    rf"^just {_DID}|not (?:tested|done|pushed|run|committed|finished|started|reviewed) yet{_END}",
    rf"^(?:\S+ ){{0,2}}{_JOB} (?:is )?(?:now |still )?at (?:\d+%|§ done){_END}",
    rf"{_START}(?:awaiting \w+{_END}|(?:paused|parked|on hold|holding off) (?:until|till|for now))",
    r"""^(?:afk|todo(?! (?:comment|item|list|app|marker)s?\b)|next i|next we|nothing yet|no luck
    |no repro|picking up|calling it|done for)""",
    r"(?:stepping away|taking a (?:look|break)|hang tight|bear with me|stay tuned|more soon)",
)
