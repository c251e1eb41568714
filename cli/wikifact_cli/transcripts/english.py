"""How English speakers push back, and how they merely ask for work."""

from wikifact_cli.transcripts.grammar import Cues, Grammar

_NOT = r"(?:do|does|did|is|are|was|were|has|have|wo|ca|should|must)n'?t|cannot|not|never"
_IT = r"that|this|it|those|these|them"
# As the subject of a main clause: not "what you changed", nor "could you keep".
_YOU = r"(?<!that )(?<!what )(?<!if )(?<!have )(?<!did )(?<!can )(?<!could )(?<!would )you"
_ERRED = r"""forgot|missed|broke|ignored|skipped|misread|misunderstood|overwrote|deleted|removed
    |dropped|assumed|invented|hallucinated|made (?:\w+ ){1,3}up|mixed|confused|swapped|left
    |edited|changed|touched|used|put|committed|pushed|hard-?coded|reverted|renamed|keep|kept"""
_VERBS = r"""add|adjust|analy[sz]e|apply|audit|benchmark|build|bump|call|change|check|clean|clear
    |close|commit|compare|configure|continue|convert|copy|count|create|debug|delete|deploy|describe
    |disable|display|document|double-check|draft|drop|enable|ensure|explain|export|extend|extract
    |figure|fill|find|finish|fix|format|generate|get|give|go|grep|handle|have a|help|hide|implement
    |import|improve|include|increase|insert|install|investigate|kill|let|let's|lets|list|log|look
    |lower|make|mark|measure|merge|migrate|move|open|optimi[sz]e|pick|plan|port|print|proceed
    |profile|pull|push|put|raise|read|rebase|reduce|refactor|regenerate|reject|remove|rename|render
    |replace|rerun|re-run|restart|restore|retry|return|revert|review|rewrite|roll|run|scaffold
    |search|see|send|set|ship|show|skip|sort|speed|split|squash|start|stop|suggest|summari[sz]e
    |switch|tag|take|tell|test|throw|translate|try|turn|undo|update|upgrade|use|validate|verify
    |walk|wire|wrap|write|carry on|keep going|do (?:it|that|the|a|both)"""
# After one of these the first word was a noun: "test data lives in…".
_FINITE = r"""is|are|was|were|has|isn't|aren't|lives?|goes|go|runs|happens?|comes?|uses|belongs?
    |stays?|must|should"""
_OBJECT = r"""the|a|an|it|this|that|me|all|some|every|out|sure|if|whether|why|how|where
    |(?:what|which)(?:ever)?"""

# Any other first word that takes an article is an imperative, whether listed above or not.
_NOT_A_VERB = r"""\w+(?:s|ed|ly|ing)|not|only|all|both|in|on|at|for|from|with
    |since|because|or|half"""

ENGLISH = Grammar(
    filler=r"""ok(?:ay)?|h+m+|u+h+|u+m+|ugh|argh|oh|ah|hey|well|so|and|but|also|then|now|next|first
        |please|pls|plz|just|btw|fyi|sorry|yeah|yes|yep|right|dude|come on|seriously|again|note
        |remember(?! to| that| we)|reminder|heads up|by the way|for the record|to be clear
        |wait|hold on|hang on""",
    idiom=r"""no (?:problem|problems|worries|rush|hurry|pressure|idea|clue|biggie|big deal|stress
            |objections?|complaints?|preferences?|questions|further \w+
            |more (?:changes|questions|comments))(?: (?:on|about|from|at|with) [^,]*)?
        |(?:nice|great|good|cool|perfect|awesome|finally|yay|thanks),? no (?:more )?[^,]*
        |(?:as|like) always|(?:can'?t|cannot) wait[^,]*
        |never ?mind[^,]*|(?:don'?t|do not) (?:worry|sweat|mind|know|care|hesitate)[^,]*
        |don'?t forget(?= to)
        |not (?:bad|sure|urgent|a (?:problem|big deal|priority|blocker)|yet|now)|nothing wrong
        |(?:no|nope|nah),? (?:thanks|thank you
            |that'?s (?:all(?! wrong)|it|fine|ok|okay|everything|good)
            |it'?s (?:fine|ok|okay)|all good|go ahead|looks (?:good|fine)|nothing (?:else|more)
            |no (?:questions|comments)|you(?:'re| are| were) right
            |i (?:haven'?t|have not|think (?:that'?s|we're)))[^.]*
        |actually,? (?:that|this|it)(?:'s| is| looks| works| worked| sounds)
            [ ]?(?:really |pretty |quite )?
            (?:fine|good|great|perfect|nice|better|well|neat|cool|clever|helpful|interesting)
        |actually,?(?= (?:let'?s|can|could|yes|yeah)\b)
        |why not|i was wrong|my (?:bad|mistake|fault)""",
    task=rf"""(?:{_VERBS})(?: (?:{_OBJECT})|(?!(?: \S+){{0,2}} (?:{_FINITE})\b))
        |(?!(?:{_NOT_A_VERB})\b)[a-z]+ (?:the|a|an|my|some)(?!(?: \S+){{1,3}} (?:{_FINITE})\b)
        |(?:can|could|would|will) (?:you|we)|i(?:'d| would) like|i (?:want|need)|we need (?:to|a|an)
        |feel free|if|when|once|after|while""",
    question=r"""(?:what|why|how|where|which|who)(?:'s)?|(?:is|are|does|did|can|could|would|should)
        [ ](?:you|we|i|it|there|the|this|that)|do (?:you|we|i)|any idea""",
    chatter=r"""thanks?|thx|ty|great|perfect|nice|good|awesome|cool|excellent|lgtm|love|fine|exactly
        |works|worked|makes sense|correct|right|agreed?|yes|yep|sure|done|green|pass(?:es|ed|ing)?
        |i|i'm|i'll|i've|my|me|here's|here is|attached|tomorrow|yesterday|morning|tonight
        |brilliant|lovely|amazing|excited|cheers|helped|helpful|appreciated?|tickets? about
        |freez\w+|flicker\w*|overlap\w*|overflow\w*|leak\w*|disappear\w*|missing|blurry|red|says
        |(?:timed|timing) out|(?:returns?|does|shows?) nothing|nothing happens|complain\w*|reports?
        |fail\w*|crash\w*|errors?|broken|bug|hangs?|throws?|slow|flaky|seems?|(?<!only )looks?
        |(?:doesn'?t|not|isn'?t|won'?t) (?:work|load|render|show|start|open)\w*|stopped|when
        |wow|fixed|wants?|asking|next|typo|sometimes|randomly|suddenly|stuck|blank|cut off
        |(?:is|are|keeps?|started) (?!\w*thing|using|running|staging|billing)\w+ing""",
    aside=r"""i(?:'m|'ve|'ll|'d)?(?! think| believe| mean)|my
        |(?:that|this|it)(?:'s| is| was| looks) (?:\w+ )?
            (?:neat|nice|great|good|fine|cool|clever|perfect|better|helpful|interesting)""",
    predicate=r"""is|are|was|were|has|have|had|got|\w+n't|\w+'s|\w+'re|\w+ed
        |live|go|run|use|can|cannot|\w{3,}s \S+""",
    anywhere=Cues(
        repeats_an_instruction=r"""i(?: already| just|'ve| have)?[ ]
                (?:told you|said|asked (?:you|for)|meant)
            |i should(?: have|'ve) (?:said|mentioned|told)
            |i (?:didn'?t|did not|never) (?:ask|say|said|asked|want|mean)
            |(?:can|could|would) you (?:please )?(?:stop \w+ing|not|quit)
            |(?:not|isn'?t) what i|who (?:told|asked) you
            |how many times (?:do|have|must) i|(?:second|third|last) time (?:i|you)""",
        reproach=rf"""why (?:did|are|would|do|have|didn'?t|aren'?t) you
                (?! think| suggest| recommend| choose| pick| prefer)
            |{_YOU}(?: just| still|'ve| have)? (?:{_ERRED})(?! going)
            |{_YOU}(?:'ve| have)? (?:got (?:it|that|this|them)|gave me|treated)
            |you(?:'re| are) (?:wrong|mistaken|not|still|confusing|overthinking|overcomplicating
                |looking at|editing|mixing|using|assuming)
            |you (?:shouldn'?t|should not|should have|weren'?t|were supposed|didn'?t|can'?t|must)
            |where did you get|like you (?:wrote|said|did)|as you (?:wrote|claimed|assumed)""",
        standing_rule=r"""from now on|going forward|in (?:the )?future,|next time|as a rule
            |for future reference|house rule|rule of thumb|keep in mind|for the future
            |don'?t forget (?:that|we)
            |you (?:should |need to |have to )?(?:always|never)|under no circumstances""",
    ),
    opening=Cues(
        refusal=r"""no+(?: no)*$|nope|nah
            |no+(?: no)* (?:we|i|it|that|the|use|not|don'?t|you|this|it'?s|that'?s|we'?re)
            |(?:still )?wrong(?: \S+){0,2}$|incorrect|(?:way |far )?too \w+$
            |(?:still )?not (?:quite|exactly|really|that|this|there|those|like|what|the|in|true|so
                |right|correct|it)|correction
            |almost$|close$|stop$|careful""",
        denial=rf"""(?:{_IT})(?:'s|'re| is| are| was)
            (?: all| still| just| completely| totally)?[ ]
            (?:wrong|incorrect|not|outdated|out of date|backwards|false|stale|overkill|too|way too
            |the (?:wrong|old|legacy|opposite))|(?:{_IT}) (?:isn'?t|aren'?t|won'?t work)
            |i (?:disagree|don'?t think (?:that|so|this))""",
    ),
    commanding=Cues(
        prohibition=r"""don'?t|do not|never|avoid|(?:stop|quit) \w+ing|no more|no need|hands off
            |leave (?:\S+ ){1,5}(?:alone|as is|untouched)""",
        standing_rule=r"""always|only (?:ever|use)|prefer|stick (?:to|with)|keep (?!going)\w+
            |whenever|every time|(?:before|after) (?:every|each|any|you|\w+ing)
            |(?:make sure|be sure|remember) (?:to|you) .*(?:always|never|whenever|every|before)
            |remember (?:that|we)|(?:if|when) .*, always
            |.* (?:before|after|on) (?:every|each) (?:commit|push|change|pr|merge|release|deploy)
            |(?:ask|check with|tell) me (?:first|before)|.* (?:before|without) \w+ing any\w*
            |.* without (?:asking|telling|my \w+)|(?:answer|reply|respond) (?:only )?in
            |.*(?:that|this) (?:goes for|applies to)""",
        preference=r"""i(?:'d| would)? (?:always )?(?:prefer|rather)|i wanted|i hate
            |i (?:don'?t|do not|never) (?:want|like)
            |i like (?!(?:it|that|this|the|your|how|what)\b)\w+""",
        takes_back=rf"""(?:revert|undo|roll back|scrap|scratch|ditch) (?:{_IT}|your|what you)
            |(?:revert|undo) the (?:last|previous)
            |(?:put|change|roll|move|switch) (?:\S+ ){{1,3}}back""",
        contrast=r""".*(?:, not|, never)|use .*(?:instead|rather than|not)
            |use (?!(?:the|this|that|these|an?|your|my|whatever|whichever|it)\b)\S+
            |no \S+(?: \S+)? (?:in|on|for|please)(?! (?:the logs?|this one|my))""",
    ),
    stating=Cues(
        contrast=rf"""\w+, (?:not|never)|instead|rather than|actually|in fact
            |the wrong|(?:{_NOT}) [^,]*, (?:it|they|we)(?:'s|'re)?""",
        convention=r"""we(?: (?:always|never|only|don'?t|do not|no longer|still|all))?[ ]
            (?!need|should|could|can|will|might|are|were|have a|got|want|get|see|had|just|did)\w+
            |we(?:'re| are) (?:on|not|using|still)|our (?:convention|policy|rule|style|standard)
            |in this (?:repo|repository|project|codebase|team)""",
        out_of_date=r"""no longer|any ?more|deprecated|obsolete|outdated|(?:was|were|been|got)[ ]
            (?:renamed|moved|removed|replaced|retired|dropped|deleted|decommissioned)
            |(?:doesn'?t|does not|don'?t) exist|there(?:'s| is| are) no""",
        standing_rule=r"""must(?! have \w+(?:ed|en)| be (?:a|the|something))|always|only ever
            |(?:has|have) to|should (?:always|never|not|be|go|live)|shouldn'?t
            |not allowed|off[- ]limits|forbidden|supposed to|belongs?""",
    ),
)
