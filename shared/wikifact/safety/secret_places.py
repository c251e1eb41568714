"""Where a text gives a value to a name: in settings, code, tables, URLs, commands and prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from wikifact.safety.secret_names import HINT, Kind, kind_of, parts_of, word_set
from wikifact.safety.secret_values import RANDOM_CHARS, Span, is_code


class Place(Enum):
    # The syntax keeps it for a password: a URL, a DSN, .pgpass, .netrc, `curl -u`.
    SLOT = auto()
    # NAME=value, as a shell or a .env file has it.
    VARIABLE = auto()
    # A line of YAML or INI, a URL's parameter, a flag or a table's value.
    SETTING = auto()
    # A quoted string that is assigned.
    STRING = auto()
    # Prose or an expression, in which a plain word is just the next word or a variable.
    STATED = auto()
    # Right after the name, with nothing to link them.
    BESIDE = auto()
    # Elsewhere in the name's sentence.
    NEAR = auto()


@dataclass(frozen=True)
class Candidate:
    name: str
    kind: Kind
    place: Place
    span: Span


# Every look around a name is bounded, so that a text of nothing but names costs linear time.
_REACH = 80
_SENTENCE_WORDS = 9
_ANY_CASE_HINT = re.compile(HINT.pattern, re.IGNORECASE)
_NAME_REST = re.compile(r"(?:[A-Za-z0-9_а-я]|[.-](?=[A-Za-z]))*+")
_NAME_START = re.compile(r"(?:[A-Za-z0-9_.-](?!\\))*+")
_WORD_BEFORE = re.compile(r"[ ][A-Za-z]++(?![\w.-])")
_VALUE = re.compile(
    r"""[bru]?(?P<quote>"{3}|'{3}|\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\r])){0,4096}+)(?P=quote)
    | ["']?(?P<bare>[^\s"'`]{1,80}+)""",
    re.VERBOSE,
)
_VALUE_END = re.compile(r"""[&;,|](?=[A-Za-z][\w -]{0,40}=[^=\s])|</|\)\]\(|\\n|[，。\s"'`]|$""")
_CLOSERS = ".,;:)}]\\"
_ASSIGNS = re.compile(
    r"""(?:\\?["'`]|\*\*)?\]?[ \t]{0,40}
        (?P<sign>:[ ]?[\w&|\[\]. ]{1,30}?[ ]=|[:?]=|=>|={1,3}|:(?!:)|：)(?:\*\*[ ])?[ \t]{0,40}
        (?:(?:&|!!)[\w-]{1,40}[ ])?
        (?:[|>]-?\r?\n[ \t]{1,40}|\(?\r?\n[ \t]{1,40}(?=["'][^\n"']{1,200}["'](?!:)))?
    | ["']?(?:(?:,|[ ]\{)?\r?\n[ \t]{0,40}|,?[ ])
        ["']?(?:[vV]alue|default)["']?[ ]{0,9}[:=][ ]?
    | ["']?>(?=[^<\s]{1,200}</)""",
    re.VERBOSE,
)
# The ways in which one value runs over several lines. Each has it in its last group.
_OVER_LINES = [
    re.compile(r"""["']?[ ]?[:=][ ]?""" + syntax, re.VERBOSE)
    for syntax in (
        # A block of YAML.
        r"""[|>][+-]?\r?\n([ ]{1,40})((?:\S[^\n]{0,200}+(?:\n\1[ ]{0,9}|$|(?=\n))){2,40})""",
        r"""[bru]?("{3}|'{3})((?:(?!\1)[\s\S]){1,2000}+)\1""",
        r"""(["'])(\w[^"']{1,2000}+)\1[,;]?[ ]*\r?(?:\n|$)""",
        # Strings that are joined, and lines that are continued.
        r"""\(?\s{0,40}((?:["'][^\n"']{1,200}+["'][ +\\]{0,3}+\s{0,40}+){2,40}+)(?![\w:"'+,])""",
        r"""((?:[^\s\\]{1,200}+\\\r?\n[ \t]{0,40}){1,40}\S{1,200})""",
    )
] + [re.compile(r">([^<>]{1,2000}+)</")]
_LINE_OF_A_VALUE = re.compile(r"""[^\s"'\\+](?:[^\n\r"']*[^\s"'\\])?""")
_ARGUMENT = re.compile(r"""(?:["'],|["']?[)\]]?[ ](?:or|\|\||\?\?))[ ]?(?=["'])|\((?=["'])|:-""")
_LIST = re.compile(r"""[\[(]\s{0,80}(?=[bru]?["'])|\[(?=[\w-]{8})|\r?\n[ \t]{0,40}-[ ]""")
_NEXT_ITEM = re.compile(r",\s{0,80}|[ ]{0,9}\r?\n[ \t]{0,40}-[ ]")
_NEXT_TOKEN = re.compile(r"""["'`]?(?:[ ](?P<word>[a-z]{2,12})[ ]|,|\)[ ]\{[ ])(?=[\w"'`])""")
_GAP = re.compile(r"[ \t]{1,40}")
_LINE_END = re.compile(r"""[ \t]{0,40}(?:$|[\r\n#])|["'`]""")
_LINE_START = re.compile(r"""(?:^|\n)[ \t]*(?:[-#*][ ])?["']?$""")
_UNIT = re.compile(r" (?:bit|byte|char|digit|sec|min|hour|day)")
_WORD = re.compile(r"""[ ]?(?:([`"'])([^\s`"']{1,200})\1[.,;:)]*+|\(?([^\s`"']{1,80}+))""")
# Closed classes: what links a subject to its value, what may follow that, and prepositions.
_LINKS = word_set("is are was were be been to as = - — – -> ist lautet est es это")
_ADVERBS = word_set("now still currently always just")
_PREPOSITIONS = word_set("for of on in at from since by with has have от для für de")
_NAMED_AFTER = re.compile(r"""[`"']?[ ](?:is|was|as)[ ](?:[A-Za-z]+[ ]){0,3}$""")

_ROW = re.compile(r"^[ \t]*+\|?[^\n|]*+\|[^\n]*", re.MULTILINE)
_CELL = re.compile(r"(?:\\\||[^|])++")
_RULE = re.compile(r"[ \t\r|:]*+-[ \t\r|:-]*+")
_VALUE_COLUMNS = frozenset({"value", "default", "example"})
_PADDING = " \t\r`*\"'"

_SLOT_VALUE = r"""(?:(?P<quote>["'])(?P<quoted>[^\n"']{1,200})(?P=quote)|(?P<bare>[^\s"'`]++))"""
# What it is called, a word without which it is not sought, and its syntax.
_SLOTS = [
    (name, re.compile(hint), re.compile(syntax, re.VERBOSE | re.MULTILINE))
    for name, hint, syntax in (
        (
            "password in a URL",
            "://",
            r"""://(?!user(?:name)?:pass(?:word)?@)[^\s:/?#"'<>]*+:(?!\d+[/?#,])
            (?P<bare>(?:(?!://)[^\s"'`@])++(?:@[^\s"'`@/,]*+(?=@))*+)@""",
        ),
        (
            "password in a DSN",
            r"@(?:tcp|unix|udp|cloudsql|/)",
            r"""(?<![\w.:/-])[\w.-]{1,64}+:(?!//)(?P<bare>[^\s"'`]{1,128}?)
            @(?:(?:tcp[46]?|unix|udp|cloudsql)\(|/\w)""",
        ),
        (
            "password in a DSN",
            "jdbc:oracle|sqlplus",
            r"""(?:jdbc:oracle:\w{1,9}:|sqlplus[ ])\w{1,64}/(?P<bare>[^\s"'`@]{1,128})@""",
        ),
        (
            "password in .pgpass",
            r":(?:\d{4,5}|\*):",
            r"""(?<![^\s"'`])(?:\*|[A-Za-z/][\w./-]{0,200}+|\d{1,3}(?:\.\d{1,3}){3})
            (?<!\.py)(?<!\.[jt]s)(?<!\.go)(?<!\.md):(?:\d{4,5}|\*):(?:\*|[A-Za-z_][\w-]{0,63}+)
            :(?:\*|[A-Za-z_][\w.@-]{0,63}+):(?P<bare>[^\s"'`]{1,200}?)(?=\.?(?:[\s"'`]|$))""",
        ),
        (
            "password in .netrc",
            "password",
            r"""(?:(?:\bmachine[ ]\S{1,200}|\bdefault|^)[ \t\r\n]{0,40}\blogin[ ]\S{1,200}
                | \bmachine[ ][\w-]{1,63}\.\S{1,200})[ \t\r\n]{1,40}password[ \t]{1,9}"""
            + _SLOT_VALUE,
        ),
        (
            "password in a command",
            "curl|mysql|mariadb|mongo|sshpass|login|redis-cli|smbclient|sqlcmd",
            r"""(?:\bcurl\b[^\n]{0,200}?[ ](?:-u|--user)[ =]?["']?[^\s:]{0,60}:
            | \b(?:mysql|mariadb)\w{0,5}[ ](?:[^\n]{0,120}?[ ])?-p
            | \b(?:sshpass|mongo\w{0,7}|(?:docker|podman|az|oc|registry)[ ]login)
                [ ](?:[^\n]{0,120}?[ ])?-p[ ]
            | \bsmbclient[ ][^\n]{0,120}?-U[ ]?[^\s%]{1,60}%
            | \bsqlcmd[ ][^\n]{0,120}?-P[ ]
            | \bredis-cli[ ](?:[^\n]{0,120}?[ ])?-a[ ])"""
            + _SLOT_VALUE,
        ),
        (
            "password in a command",
            "chpasswd",
            r"""\becho[ ]["']?[\w.-]{1,64}:(?P<bare>[^\s"']{1,200})["']?[ ]\|[ ]chpasswd""",
        ),
        (
            "password in a call",
            r"(?i)auth ?=? ?\(",
            r"""(?:\bauth[ ]?=[ ]?|(?:Basic|Digest)Auth)\(["'][^\n"']{1,64}["'],[ ]?
            (?!["']pass(?:word)?["'])(?=["'])"""
            + _SLOT_VALUE,
        ),
        (
            "password in SQL",
            "(?i) by '|password '",
            r"(?:IDENTIFIED[ ](?:WITH[ ]\w{1,40}[ ])?BY|(?i:(?:with|login|encrypted)[ ]password)"
            r"|\bPASSWORD)[ ](?=')" + _SLOT_VALUE,
        ),
    )
]
_URL_USER = re.compile(r"://([\w-]{20,}+):?(?:x-oauth-basic)?@")
_AUTHORIZATION = re.compile(
    r"""(?i)(?:(authorization\\?["']?\]?[ ]?[:=,][ ]?\\?["']?)
    (?:(bearer|basic|token|bot|apikey)[ ])? | \bbearer[ ])
    ([\w~+/-]++(?:\.[\w~+/-]++)*+=*+)(?![(\[])""",
    re.VERBOSE,
)
_COOKIES = re.compile(r"""(?i)cookie["']?(?:: ?| )["']?((?:[\w.-]++=[^\s;"']*+;? ?)++)""")
_COOKIE = re.compile(r"([\w.-]++)=([^\s;]*+)")
_COOKIE_SETTING = re.compile(r"(?i)path|domain|expires|max-age|samesite")


def candidates(text: str) -> Iterator[Candidate]:
    """The span of an unquoted value may be only its start: `whole` gives the rest."""
    yield from _in_slots(text)
    small = text.lower()
    if "auth" in small or "bearer" in small or "cookie" in small:
        yield from _in_headers(text)
    # A few letters grow when they are made small, which would shift every place after them.
    hints, sought = (HINT, small) if len(small) == len(text) else (_ANY_CASE_HINT, text)
    done = 0
    while hint := hints.search(sought, done):
        before = text[max(done, hint.start() - _REACH) : hint.start()][::-1]
        start = hint.start() - _length(_NAME_START.match(before))
        done = hint.end() + _length(_NAME_REST.match(text, hint.end()))
        if done - start <= _REACH:
            yield from _of_name(text, start, done)
    if done and "|" in text:
        yield from _in_tables(text)


def whole(text: str, span: Span) -> Span:
    start, end = span
    if end - start < _REACH - len(_CLOSERS) or text[start - 1] == text[end : end + 1] in "\"'`":
        return span
    stop = next(_VALUE_END.finditer(text, end)).start()
    return start, max(end, start + len(text[start:stop].rstrip(_CLOSERS)))


def _length(found: re.Match[str] | None) -> int:
    return len(found[0]) if found else 0


def _of_name(text: str, start: int, end: int) -> Iterator[Candidate]:
    name, before = text[start:end], text[max(0, start - _REACH) : start]
    # Java's flags glue a D to the name.
    name = name.removeprefix("-D")
    # In process.env.API_KEY the variable is the name.
    if (last := name.rpartition(".")[2]).isupper() and "_" in last:
        name = last
    # In prose a name is two words: "API key", "primary key".
    if name.isalpha() and (word := _WORD_BEFORE.match(before[::-1])):
        longer = word[0][::-1] + name
        name = name if kind_of(longer) == kind_of(name) and not name.endswith("key") else longer
    if not (kind := kind_of(name)) or name == "PASS":
        return
    if kind is not Kind.VAGUE and (span := _next_token(text, name, end)):
        yield Candidate(name, Kind.TOKEN, Place.STATED, span)
    for span in _lines_of_a_value(text, end):
        yield Candidate(name, kind, Place.STRING, span)
    for place, span in _values(text, name, before, end):
        if not _UNIT.match(text, span[1]):
            yield Candidate(name, kind, place, span)


def _lines_of_a_value(text: str, end: int) -> Iterator[Span]:
    """Each line is masked apart, so that a quote keeps its lines."""
    for syntax in _OVER_LINES:
        if (found := syntax.match(text, end)) and "\n" in found[syntax.groups]:
            lines = _LINE_OF_A_VALUE.finditer(text, *found.span(syntax.groups))
            yield from (line.span() for line in lines if not is_code(line[0]))
            return


def _next_token(text: str, name: str, end: int) -> Span | None:
    """What follows a setting's name, past any punctuation and one verb, whatever the syntax."""
    is_a_setting = not (name.isalpha() and name[1:].islower()) and " " not in name
    found = _NEXT_TOKEN.match(text, end) if is_a_setting else None
    if not found or found["word"] in _PREPOSITIONS or not kind_of(name.rpartition(".")[2]):
        return None
    value = _value(text, found.end())
    return value[0] if value and "=" not in text[slice(*value[0])].rstrip("=") else None


def _values(text: str, name: str, before: str, end: int) -> Iterator[tuple[Place, Span]]:
    link = _ASSIGNS.match(text, end)
    if (link is None or link[0] == ":") and (passed := _ARGUMENT.match(text, end)):
        # In token.startswith("x") the argument is not the token's.
        if kind_of(name.rpartition(".")[2]) and (value := _value(text, passed.end())):
            is_default = name.isupper() and (passed[0] == ":-" or before[:-1].endswith("("))
            yield Place.STRING if is_default else Place.STATED, value[0]
    elif link:
        if items := _LIST.match(text, link.end()):
            yield from ((Place.STATED, span) for span in _items(text, items.end()))
        elif (value := _value(text, link.end())) and not _echoes(text, name, value[0]):
            yield _place_of(name, before, link, *value), value[0]
    else:
        if (gap := _GAP.match(text, end)) and (value := _value(text, gap.end())):
            span, quoted = value
            is_word = text[slice(*span)].isalpha() and not quoted
            ends = bool(_LINE_END.match(text, span[1])) or text.startswith(" -", span[1])
            is_given = ends and text[slice(*span)].islower() if is_word else True
            if name.startswith("--") and is_given:
                yield Place.SETTING, span
            elif before.endswith(("ENV ", "ARG ")) or name.startswith(("ENV ", "ARG ")):
                yield Place.VARIABLE, span
            else:
                is_directive = ends and _LINE_START.search(before)
                if is_directive and _is_a_login_line(name, before):
                    yield Place.SETTING, span
                yield Place.STATED if is_directive or name.isupper() else Place.BESIDE, span
        yield from _in_sentence(text, end, kind_of(name) is Kind.PASSWORD)
        yield from _before_name(text, before, end - len(name.rpartition(" ")[2]))


def _is_a_login_line(name: str, before: str) -> bool:
    """As .netrc and redis.conf have them. With no indent, "password reset" may be a query."""
    is_indented = before.endswith(("  ", "\t"))
    return name in ("requirepass", "masterauth", "rootpw") or (is_indented and name == "password")


def _value(text: str, at: int) -> tuple[Span, bool] | None:
    """Its span, and whether it is quoted. Code is no value."""
    if not (found := _VALUE.match(text, at)):
        return None
    if found["quote"]:
        return (found.span("quoted"), True) if found["quoted"] else None
    value = _VALUE_END.split(found["bare"], maxsplit=1)[0]
    bare = value if value.startswith(("[secret]", "{")) else value.rstrip(_CLOSERS)
    if not bare or (is_code(bare) and not _is_variable(text, at)):
        return None
    return (found.start("bare"), found.start("bare") + len(bare)), False


def _is_variable(text: str, at: int) -> bool:
    """After NAME= with nothing else on the line, brackets that never close are no code."""
    line = text[at : at + _REACH].partition("\n")[0]
    unclosed = sum(map(line.count, "([{<")) != sum(map(line.count, ")]}>"))
    is_set = text[max(0, at - 3) : at].isupper() and text[at - 1] == "="
    return is_set and unclosed and not line.rstrip().endswith(("(", "[", "{", ","))


def _echoes(text: str, name: str, span: Span) -> bool:
    """As in `API_KEY = "api_key"`, or `password=password`."""
    return text[slice(*span)].lower() == name.lower().rpartition(".")[2]


def _place_of(name: str, before: str, link: re.Match[str], span: Span, quoted: bool) -> Place:
    text, sign = link.string, link["sign"]
    is_tight = link[0] == "="
    ends = bool(_LINE_END.match(text, span[1]))
    if name.isupper() and (is_tight or (sign == ":" and ends)) and not before.endswith(("(", ", ")):
        return Place.VARIABLE if quoted or text[span[1] : span[1] + 1] != "," else Place.STATED
    if sign in ("==", "==="):
        return Place.STATED
    if quoted:
        return Place.STRING
    if sign is None or name.startswith("-") or (is_tight and before.endswith(("?", "&", ";"))):
        return Place.SETTING
    if is_tight:
        is_apart = (ends or text[span[1]] in " ;") and not before.endswith(("(", ", "))
        return Place.SETTING if is_apart else Place.STATED
    # Code indents its assignments, and YAML its keys.
    starts = _LINE_START.search(before) if sign == ":" else before[-1:] in ("", "\n")
    is_line = (
        starts and ends and sign in (":", "=", "?=") and not name.startswith(("self.", "this."))
    )
    return Place.SETTING if is_line else Place.STATED


def _items(text: str, at: int) -> Iterator[Span]:
    while found := _VALUE.match(text, at):
        # An item that is itself a setting has a name of its own.
        if not (value := _value(text, at)) or text.startswith(":", value[0][1] + value[1]):
            return
        (start, end), quoted = value
        if "=" in text[start:end].rstrip("="):
            return
        yield start, end
        if not (joint := _NEXT_ITEM.match(text, found.end() if quoted else end)):
            return
        at = joint.end()


def _in_sentence(text: str, at: int, is_password: bool) -> Iterator[tuple[Place, Span]]:
    at += text.startswith(("`", '"', "'"), at)
    if text.startswith(("是", "为", "は"), at) and (value := _value(text, at + 1)):
        yield Place.STATED, value[0]
    if not text.startswith((" ", ","), at):
        return
    at += text[at] == ","
    # Whether the name is what the sentence speaks of, and whether its value is due now.
    is_subject = is_due = False
    for count in range(_SENTENCE_WORDS):
        if not (word := _WORD.match(text, at)):
            return
        said, at = word[0].strip().lower(), word.end()
        if count == 0:
            is_subject = said.rstrip(":") in _LINKS or said in _PREPOSITIONS or said[0] == "("
        # A verb stands between them, as in "the password defaults to".
        is_subject |= count == 1 and said == "to"
        # A flag may carry the value, as in `set NAME --body X`.
        if count == 0 and said.startswith("--"):
            is_subject = is_due = True
            continue
        is_due |= count == 0 and said[0] == "(" and ")" in said
        if said in _LINKS or (is_due and said in _ADVERBS):
            is_due = True
            continue
        place = Place.STATED if is_subject and is_due else Place.NEAR
        is_worth_a_look = place is Place.STATED or len(said) >= RANDOM_CHARS
        if (
            is_worth_a_look
            and not is_code(word[2] or "")
            and (value := _value(text, word.start(1 if word[1] else 3)))
        ):
            is_cited = value[1] and is_password and place is Place.STATED
            yield Place.STRING if is_cited else place, value[0]
        if said.endswith((".", ";", "?")):
            return
        is_due = said.endswith(":")


def _before_name(text: str, before: str, start: int) -> Iterator[tuple[Place, Span]]:
    """As in "use X as the password"."""
    if link := _NAMED_AFTER.search(before):
        end = start - len(link[0])
        word = re.split(r"""[\s`"']""", text[max(0, end - 2 * _REACH) : end])[-1]
        if word and not is_code(word):
            yield Place.BESIDE, (end - len(word), end)


def _in_tables(text: str) -> Iterator[Candidate]:
    """A Markdown table names a value in its row's first cell, or in its column's head."""
    heads: list[str] = []
    last_end = -2
    for row in _ROW.finditer(text):
        heads = heads if row.start() == last_end + 1 else []
        last_end = row.end()
        if _RULE.fullmatch(row[0]):
            continue
        start = row.end() - len(row[0].lstrip())
        spans = [_trimmed(cell) for cell in _CELL.finditer(text, start, row.end())]
        cells = [text[slice(*span)] for span in spans]
        below = _ROW.match(text, row.end() + 1)
        if below and _RULE.fullmatch(below[0]):
            heads = [cell[:_REACH] for cell in cells]
        elif heads or text[start] == "|":
            yield from _in_row(heads, cells, spans)


def _in_row(heads: list[str], cells: list[str], spans: list[Span]) -> Iterator[Candidate]:
    named = ""
    for column, (cell, span) in enumerate(zip(cells, spans, strict=True)):
        head = heads[column] if column < len(heads) else ""
        name = head if _cell_kind(head) and column else named
        if (kind := _cell_kind(name)) and cell and " " not in cell and not is_code(cell):
            is_value = name == head or not _VALUE_COLUMNS.isdisjoint(parts_of(head))
            is_next = not heads and cells[column - 1] == name
            yield Candidate(
                name, kind, Place.SETTING if is_value or is_next else Place.STATED, span
            )
        named = named or (cell if column < 2 and _cell_kind(cell) else "")


def _cell_kind(cell: str) -> Kind | None:
    return kind_of(cell) if len(cell) <= _REACH and cell.count(" ") < 4 else None


def _trimmed(cell: re.Match[str]) -> Span:
    start = cell.end() - len(cell[0].lstrip(_PADDING))
    return start, start + len(cell[0].strip(_PADDING))


def _in_slots(text: str) -> Iterator[Candidate]:
    for name, hint, syntax in _SLOTS:
        for slot in syntax.finditer(text) if hint.search(text) else ():
            span = slot.span("bare" if slot["bare"] else "quoted")
            yield Candidate(name, Kind.PASSWORD, Place.SLOT, span)
    for url in _URL_USER.finditer(text):
        yield Candidate("token in a URL", Kind.VAGUE, Place.SETTING, url.span(1))


def _in_headers(text: str) -> Iterator[Candidate]:
    for header in _AUTHORIZATION.finditer(text):
        place = Place.SETTING if header[1] and header[2] and len(header[3]) > 7 else Place.BESIDE
        if not is_code(header[3]):
            yield Candidate("Authorization", Kind.CREDENTIAL, place, header.span(3))
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span(1)):
            if not _COOKIE_SETTING.fullmatch(cookie[1]):
                yield Candidate("Cookie", Kind.TOKEN, Place.SETTING, cookie.span(2))
