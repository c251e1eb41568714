"""Wordings that mark a guess, an opinion or a progress note.

They are matched on lower-case text in which quotes, code and names have been blanked to `§`.
"""

import re


def any_of(*patterns: str) -> re.Pattern[str]:
    """Whole-word alternatives. A line break in a pattern is only layout; a space is a space."""
    joined = re.sub(r"\n *", "", "|".join(patterns))
    return re.compile(rf"(?<![\w'-])(?:{joined})(?![\w-])")


_I = r"(?:i|we)(?:'d| would)?(?: (?:really|strongly|personally|still|also|just|do|don't|do not))?"
_I_AM = r"(?:i'm|i am|im|we're|we are)"
_NOT_ATTRIBUTIVE = r"(?<!\bthe )(?<!\ba )(?<!\ban )(?<!\bthe most )(?<!\bas )(?<!\bhow )"
_IS = r"(?:is|are|was|were|'s)(?: (?:a bit|a little|kind of|pretty|really|very|rather|quite|just))?"

GUESS = any_of(
    rf"""{_I} (?:think|thought|believe|suspect|guess|reckon|bet|doubt|feel|imagine|suppose|presume
    |wonder|hope|speculate|hypothesi[sz]e|recall|seem to|vaguely|have a (?:feeling|hunch))""",
    r"i(?:'d| would)? (?:assume|expect|say|gather|figure|estimate)",
    rf"""{_I_AM} (?:\w+ )?(?:sure|certain|confident|convinced|unsure|guessing|assuming|inclined
    |thinking|leaning|positive|under the impression)""",
    r"(?:^|, |but |though )(?:not|pretty|fairly|almost) (?:\S+ )?(?:sure|certain)",
    r"""(?:my|our) (?:\w+ )?(?:guess|hunch|theory|hypothesis|impression|suspicion|feeling|gut|bet
    |assumption|understanding|sense|take|intuition|opinion|recollection|money is)""",
    r"(?:just|only|that's|that is|it's) an? (?:\w+ )?(?:guess|hunch|theory|assumption|hypothesis)",
    r"^(?:guess|hunch|hypothesis|theory|speculation|suspicion|opinion|assumption|idea)(?= ?:)",
    r"^(?:guessing|suspect|best guess|unsure|unclear|no idea|seems|looks like|sounds like)(?! §)",
    rf"""{_NOT_ATTRIBUTIVE}(?:probably|perhaps|maybe|possibly|presumably|apparently|supposedly
    |seemingly|arguably|conceivably|hopefully|allegedly|reportedly|prolly|almost certainly)""",
    r"afaik|afaict|iirc|imo|imho|idk|dunno|^prob(?= an?| the| just)",
    rf"{_NOT_ATTRIBUTIVE}(?<!more )(?<!less )(?:un)?likely",
    r"the (?:most )?(?:likely|likeliest|probable) (?:cause|culprit|reason|explanation)",
    r"if (?:i (?:remember|recall|understand|had to guess)|i'm not mistaken|memory serves)",
    r"(?:as far as|from what|for all) (?:i|we) (?:can|know|remember|recall|understand)",
    r"to (?:the best of )?my (?:knowledge|mind)|in my (?:view|experience)|if you ask me",
    r"chances are|odds are|there(?:'s| is) a (?:\w+ )?chance|rumou?r has it|i(?:'ve)? heard",
    r"it(?:'s| is) (?:\w+ )?(?:possible|plausible|probable|conceivable) (?:that|the|this|it|we|§)",
    r"it(?:'s| is| remains) (?:unclear|not clear|doubtful)|wouldn't be surprised",
    r"seem(?:s|ed)?|appears? (?:to (?:be|have|\w+ (?:the|an?|§|\w+s))|that)|smells like|it appears",
    r"(?:it|this|that) (?:looks|sounds) (?:like|as)|looks? (?:like (?:it|they)|as if|as though)",
    r"might|(?:may|could) (?:well|explain|account for|stem from)|could (?:come from|mean|indicate)",
    r"""(?:may|could)(?: not| also)? be (?:\w+(?<!th)(?<!str)ing|caused|due|related|because
    |why|what|responsible
    |behind|the (?:\w+ )?(?:cause|reason|culprit|problem|issue|source|bottleneck)|to blame|worth
    |that|down to|involved|wrong|broken|an? (?:\w+ )?(?:bug|race|leak|problem|issue
    |regression|symptom))""",
    r"(?:may|could|must) have (?:been|\w{3,}ed(?= the| an?| after| in| when| it|$)|broken|gone)",
    r"must be (?:related to|due to|caused by|because|coming from|the (?:cause|culprit|reason))",
    r"something tells me|no doubt|surely|i (?:can't|cannot) (?:imagine|believe|tell|be sure)",
    r"looks? (?:like an? (?:\S+ ){0,2}(?:bug|problem|issue|leak|race|regression|typo|deadlock))",
    r"looks (?:wrong|off|fine|suspicious|odd|broken|unused|dead|right|good|correct|fishy|okay|ok)",
    r"""(?:is|are) (?:my|the) (?:\w+ )?(?:suspects?|best guess)|my (?:\w+ )?(?:reading
    |read) (?:is|of)""",
    r"should (?:fix|solve|help|do the trick|be (?:fine|ok|okay|enough|safe|harmless))",
    r"""(?:haven't|have not|didn't|did not) (?:\w+ )?(?:confirm|verifi|verify|check
    |test)(?:ed)? (?:it|this|that)""",
    r"(?:but|though) (?:i|we) (?:haven't|have not|didn't|did not|can't|cannot|could be|may be)",
    r"""(?:^|[,;(] ?|but |though )(?:unverified|unconfirmed|untested|not (?:verified
    |confirmed))(?= ?[.):]|$)""",
    r"(?:results?|data|findings|evidence|this|logs?) (?:\w+ )?suggests?|suggest(?:s|ing)? that",
)
OPINION = any_of(
    r"""personally|honestly|frankly|tbh|to be honest|ideally|ought to|really should
    |should have to|i would(?: not|n't)""",
    r"painfully|horribly|ridiculously|needlessly|annoyingly|absurdly|embarrassingly|awfully",
    r"than (?:it|they) (?:needs? to|should|has to|have to) be|(?:not )?worth (?:it|the \w+)",
    r"(?:is|are|was|were) (?:much |far |way |just |simply )?(?:better|worse)(?= than| off| ?\.|$)",
    r"""(?:is|are) (?:\w+ )?(?:hard|harder|difficult|unpleasant) to (?:read|follow|understand
    |use|love)""",
    r"would (?:\w+ )?(?:make (?:more )?sense|benefit from|work better|have been (?:an? )?\w+er)",
    r"""i(?:'d| would)? (?:really |don't |do not )?(?:like|love|hate|dislike|prefer|rather
    |wish|find)""",
    r"^(?:we|someone|somebody) (?:really )?(?:should|ought to)(?! (?:never|always|not))",
    r"feels? (?:like|too|wrong|off|slow|clunky|\w+er|more|a bit|fragile|hacky|\w+ish|\w+y)",
    r"""(?:would|'d)(?: \w+)? be (?:an? |much |far |a lot )?(?:better|nicer?|cleaner|simpler|easier
    |faster|good|great|wise|smarter|safer|worth|more \w+|best)""",
    rf"""{_IS} (?:ugly|elegant|beautiful|awful|terrible|horrible|clunky|hacky|messy|annoying|great
    |overkill|over-?engineered|overrated|overcomplicated|confusing|pointless|silly|bloated|awkward
    |unreadable|lovely|pleasant|dreadful|excellent|sloppy|convoluted|nice|painful|gross
    |a (?:\w+ )?(?:mess|nightmare|pain|joy|mistake|disaster|waste)
    |(?:way |far |much )?too (?:complicated|complex|clever|verbose|messy|hard to)
    |(?:much |far )?(?:nicer|prettier|uglier|cleaner|more (?:elegant|readable|pleasant|intuitive))
    |(?:badly|poorly|well)[ -](?:designed|written|named)
    |(?:an?|the) (?:\w+ )?(?:bad|good|poor|wrong|right|better|best|worst|terrible)
    [ ](?:idea|choice|fit|design|approach|option|tool))""",
)
# These also occur in facts, so they are never a sure reason to refuse one.
FAINT_GUESS = any_of(
    r"(?:is|are) (?:believed|thought|suspected|rumou?red) to|putative",
    r"(?:may|could) (?:play|represent|reflect|contribute|underlie)",
)

ACTIVITY = r"""(?:wait|look|work|check|runn|rerunn|re-runn|try|test|debugg|investigat|read|review
    |edit|writ|rewrit|fix|refactor|updat|mov|paus|start|restart|build|rebuild|deploy|rebas|tail
    |search|grepp|digg|bisect|install|add|renam|switch|continu|open|push|pull|retry|resum|stopp
    |go|wrapp|finish|clean|sett|migrat|profil|verify|scann|download|upload|draft|implement|trac
    |explor|inspect|reproduc|hold|stand|gett|tak|merg|revert|compil|port|skipp|com|kick|poll|watch
    |monitor|remov|apply|generat|regenerat|prepar|index|reindex|roll|spinn|hand|compar|pick
    |resolv|commit+|wir|bump|patch|narrow|isolat|rework|tweak|rechec?k|retest|redeploy
    |cherry-pick)ing"""
_WORKED = r"""(?:ran|reran|re-ran|pushed|fixed|finished|started|opened|committed|rebased|restarted
    |tried|added|updated|edited|wrote|merged|deployed|kicked|reverted|completed|applied|stashed
    |looked|read|created|launched|triggered|submitted|left|paused|stopped|asked|reviewed)"""
_NOW = r"(?:right now|at the moment|at this moment|as we speak|for the moment|atm|just now)"

PROGRESS = any_of(
    r"(?:i'm|i am|im) (?:\w+ )?(?:\w+ing|done|stuck|blocked|about|halfway|on step|in the middle)",
    rf"(?:we're|we are) (?:now|still|about to|halfway|currently {ACTIVITY})",
    r"i(?:'ll| will| shall| plan to| intend to| want to| (?:still |now |first )?(?:need|have) to)",
    r"""(?:next|now|then|first),? we(?:'ll| will)|^(?:(?:ok|okay|now|next
    |first),? )?let(?: me|'s)(?! §)""",
    rf"i(?:'ve| have)?(?: (?:just|now|already))? {_WORKED}",
    r"i(?:'ve| have)? just|i (?:haven't|have not) .{1,80} yet|i(?:'ve| have)? \w+ .{1,60} so far",
    r"""my (?:\w+ )?(?:plan|branch|task|changes?|edits?|patch|run|working (?:tree|copy)|next|todo
    |progress|session|attempt|fix|pr|draft|work|checkout|terminal|shell|backfill|build|context)""",
    r"(?:will|to) (?:report|circle|get|come|check) back|moving on(?= to|$| ?\.)|brb|stand by",
    r"^(?:wip|todo|to do|status|progress|next(?: steps?| up)?|up next|in progress)(?= ?[:,])",
    r"^(?:next up|the next step is|one (?:moment|sec)|hold on|hang on|give me an?)",
    r"^(?:(?:almost|nearly|all|now) )?(?:done|finished)(?= with| w/| \w+ing| for| ?[.,;!]|$)",
    r"^(?:about|going|planning|still need|need) to|^(?:blocked|stuck) on|^still (?:need|on|no)",
    r"^will (?:now |then )?(?:re-?)?(?:run|try|check|look|fix|update|continue|do|push|pick|resume)"
    r"(?! up to| on | if | every| at most| automatically| \d+ times)",
    r"""^(?:about |roughly )?(?:halfway|partway|midway|in the middle of)|(?:is
    |are) (?:about )?halfway""",
    r"(?:is|are) (?:almost|nearly|half) (?:done|finished|complete)",
    r"(?:\d+|two|three|four|five|few)(?: [a-z]+){0,2} (?:to go|left to \w+)(?= ?[.,;]|$)",
    r"""\d+ ?(?:%|percent) (?:done|complete|through)|\d+(?:/| of[ ]
    | out of )\d+ .{0,40}(?:so far|done)""",
    r"^(?:step|task|item|phase) \d+(?: of \S+)? (?:is )?(?:done|complete|finished)",
    r"(?:is|are) still (?:running|building|in progress|going|compiling|queued)(?= ?[.,;]|$)",
    rf"(?:is|are) (?:\w+ing|down|red|green|broken|stuck|queued|in progress)(?: \S+){{0,6}} {_NOW}",
    rf"^{_NOW},? .{{1,60}} (?:is|are) (?:\w+ing|down|red|stuck)",
    r"(?:is|are) (?:currently|now) (?:running|building|deploying|in progress)(?= ?[.,;]|$)",
    r"""just (?:finished|started|kicked off|failed|passed|completed)|should (?:finish
    |be done) (?:in|soon)""",
    r"(?:\d+|two|three|four|five|half|most) .{0,60}(?:been|done|\w+ed) (?:\w+ )?so far",
    r"""(?:asked|told|wants) me to|(?:on|in) my (?:machine|laptop|sandbox|end|side)
    |^that(?:'s| is) done""",
    r"(?:tests?|checks?|specs?) (?:are|is) (?:\w+ )?(?:passing|failing|green|red) (?:now|again)",
    r"""(?:tests?|checks?|specs?) (?:are|is) still (?:failing|red|running)|(?:tests?
    |checks?) pass now""",
    r"(?:that|which|the \w+(?: \w+)?) i(?:'m| am| started| launched| triggered|'ve been)",
    r"i(?:'ve| have) been \w+ing|i was (?:about to|\w+ing)|(?:is|are) next on (?:my|the) list",
    r"^(?:not (?:done|finished|started)|no (?:luck|results?|progress)) .{0,30}yet|for now,? i",
    r"my (?:\S+ ){1,4}(?:is|are) (?:still |now )?\w+ing|my local|i (?:still|now) have",
    r"(?:is|are) (?:now |currently )?(?:at|on) (?:\w+ )?\d+ (?:of|out of) \d+",
    rf"^so far,? (?:i|we)|i(?:'ve| have) .{{1,60}} {_NOW}",
    r"""(?:in|for|during) this (?:session|turn|conversation)|^eta(?= ?:| is (?:about|\d|§))
    |all green""",
)
# These mark a note only where they are not the start of a subject: "Waiting rooms close at six".
ACTIVITY_OPENING = any_of(
    rf"^(?:(?:currently|now|still|just|ok|okay|next|also),? )?{ACTIVITY}(?! ?:)",
    rf"^(?:just )?{_WORKED}(?= the| an?| all| my| §| \w+ing| tests| to| \d| off| it| onto)",
)
AFTERTHOUGHT = re.compile(
    r"""(?:(?:but|though|although|at\ least|or\ so|and)\ )*
    (?:i\ (?:think|believe|guess|suspect|assume|hope)|probably|maybe|perhaps|apparently|presumably
      |iirc|afaik|afaict|imo|idk|right|correct|unverified|unconfirmed|untested|most\ likely
      |(?:i'm\ |i\ am\ )?not\ (?:\S+\ )?(?:sure|certain|verified|confirmed)(?:\ about\ \w+)?
      |(?:i\ )?(?:haven't|have\ not|didn't|did\ not|can't|cannot)\ (?:\w+\ )?
        (?:confirm|verif|check|test|prove|look)\w*(?:\ it|\ this|\ that)?
      |i\ (?:could|may|might)\ be\ wrong|(?:as\ far\ as|from\ what|if)\ i\ [\w ]+
      |(?:(?:that|this|it)(?:'s|\ is)\ )?(?:just|only)\ an?\ (?:guess|hunch|theory))
    (?:\ (?:though|yet|tho))?\W*""",
    re.VERBOSE,
)
