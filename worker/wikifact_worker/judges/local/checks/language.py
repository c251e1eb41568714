"""Tells text that the English model can read from text that it would guess at."""

import regex

_PROSE_WORD = regex.compile(r"(?<![\w./@=-])\p{L}+(?![\w/=(-]|\.\w)")
# In code, a quoted 'de' or "en" is a value.
_QUOTED_WORD = regex.compile(r"""(?<!\w)(["'])[a-z]{1,3}\1""")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_LETTER = regex.compile(r"\p{L}")
_ENGLISH = frozenset(
    regex.findall(
        r"\w+",
        """the is are were be been has have had of to and or with by from that this it its not
        when if at for on must can does uses use runs after before than every each only""",
    )
)
# Frequent words of other languages in Latin script that are rare in English and in code.
_FOREIGN = frozenset(
    regex.findall(
        r"\w+",
        """der die das dem ein eine einen einem einer ist sind wird werden nicht und auf für von
        bei nach zu im läuft beträgt nutzt verwendet jede jeden keine wir muss über aus
        le la les un une du des de est sont pas et sur dans avec pour au aux utilise chaque
        el los las una es está son en con por para que se usa cada utiliza del y
        il lo gli della di è sono che sulla nel alle ogni não são uma em na da é
        het een van niet wordt zijn op voor met gebruikt och är på att inte er og ikke av
        jest są nie się w z oraz je jsou ve bir ile için bu yang dan dengan adalah tidak
        ja ei és az nem și este của là và""",
    )
)


def is_readable(text: str) -> bool:
    """English and code are. Names and a few quoted words from elsewhere do not change that."""
    prose = _PROSE_WORD.findall(_QUOTED_WORD.sub(" ", text))
    english = sum(word.lower() in _ENGLISH for word in prose)
    if len(_OTHER_SCRIPT.findall(text)) > (0.5 if english else 0.2) * len(_LETTER.findall(text)):
        return False
    # A capital past the first word is more likely a name, as in Los Angeles.
    common = [word.lower() for place, word in enumerate(prose) if not place or word.islower()]
    foreign = {word for word in common if word in _FOREIGN or not word.isascii()}
    if english:
        return len(foreign) <= english + 1
    return len(foreign) < 2 or len(foreign) < 0.1 * len(prose)
