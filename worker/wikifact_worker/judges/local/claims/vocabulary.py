"""Closed classes of English words, and how technical prose leans on ambiguous ones."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = words("is are was were am isn't aren't wasn't weren't")
DO = words("do does did don't doesn't didn't")
HAVE = words("has have had hasn't haven't hadn't")
MODALS = words(
    """can cannot can't could couldn't may might must mustn't shall should shouldn't will won't
    would wouldn't"""
)
AUXILIARIES = BE | DO | HAVE | MODALS
PLURAL_AUXILIARIES = words("are were have do aren't weren't haven't don't")

ARTICLES = words("the a an")
DETERMINERS = ARTICLES | words(
    "every each all any no some its their his her our my your this these those both another either"
)
PRONOUNS = words("it they he she we i you them us him nothing everything nobody there")
PREPOSITIONS = words(
    """of in on at by for from to with without into onto under over through via per as after before
    between within during across against behind inside outside about above below since until than
    upon among except like near w/"""
)
PARTICLES = words("up out down off back")
ADVERBS = words(
    """also always never only still now just then often not already even first therefore thus
    sometimes later instead"""
)
NUMBERS = words(
    "one two three four five six seven eight nine ten eleven twelve twenty thirty zero once twice"
)
CONDITIONS = words("if when whenever unless until once provided")
SUBORDINATORS = (CONDITIONS - {"once", "provided"}) | words(
    "because while where whether although though so why how what whatever whichever"
)
RELATIVES = words("that which who whom whose")
CONJUNCTIONS = words("and but or nor whereas yet &")
FUNCTION_WORDS = (
    AUXILIARIES
    | DETERMINERS
    | PRONOUNS
    | PREPOSITIONS
    | PARTICLES
    | ADVERBS
    | SUBORDINATORS
    | RELATIVES
    | CONJUNCTIONS
)

# The dictionary lists all of these as nouns too, and has no frequencies to choose by.
MOSTLY_VERBS = words(
    """use run need take get give go make keep hold live return support cover mean start stop fail
    pass show serve handle contain drop skip raise throw send cost work talk listen own pull push
    wait accept expect ship sit stay last follow produce exit lack offer pay lead come look depend
    emit ignore open close save set put turn wrap strip treat mount bind fetch pin force deny reject
    grant allow catch print ask pick find hit break fall grow meet finish begin end help leave
    poll retry pause resume hide clear kill convert compress import speak charge"""
)
OFTEN_VERBS = words(
    """read write store log call check build cache report update limit export target host load
    trigger scan sign sync default point map match count cap block release deploy restart reboot
    redirect forward route track display list mark record query filter sort split merge process
    flush refresh reset scale test change lock hash watch monitor control measure fire upload
    download copy delete insert install purge archive stream batch tag label time rate
    proxy"""
)
# Plurals that do modify the next noun, as in "the orders table".
PLURAL_MODIFIERS = words(
    """orders accounts reports services files jobs tasks products comments reviews invoices items
    messages assets charts maps tools types forms pages rules tickets books docs refunds credits
    permissions options features contacts parts tests logs"""
)
# After these a noun reading is rare: "writes to the bucket".
VERB_PHRASES = frozenset(
    (verb, following)
    for following, verbs in {
        "to": "write log report default point map scale deploy redirect forward sync export proxy",
        "from": "read load build sync stream",
        "on": "retry trigger fire restart reboot deploy block scale alert",
        "at": "restart reboot point fire reset refresh",
        "after": "restart reset lock",
        "by": "sort filter group partition",
        "with": "build sync sign",
    }.items()
    for verb in verbs.split()
)
# Their past tense followed by a preposition is an event, not a participle describing a noun.
INTRANSITIVE = words(
    """move migrate switch change start begin end die graduate go come rise fall grow happen occur
    work live serve retire arrive return appear"""
)
STATIVE = words(
    "require need live run use listen accept take contain support belong depend expose expect"
)
# What follows one of these may be a clause with its "that" left out.
REPORTING = words(
    "ensure check verify mean assume say state assert guarantee confirm show require make think"
)
# Names of settings. They say what is measured, and leave open of what.
SETTINGS = words(
    """max min default limit timeout ttl port size interval retention backoff retries retry owner
    region version lang language level pool batch replicas memory mem cpu ram disk concurrency
    threshold window period rate burst quota expiry eviction format encoding schedule host path dir
    directory url endpoint mode policy strategy idle delay jitter cap count length depth workers
    threads partitions timezone tz license runtime user order frequency budget capacity age"""
)
ARROWS = words("-> => → --> ⇒")
PERIODS = words("s sec second min minute h hr hour day week month year")
