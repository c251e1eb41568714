"""Secrets known by what they are called: in settings, code, headers, commands and prose."""

import re
from collections.abc import Iterator

from wikifact.safety.secret_values import (
    Span,
    is_code,
    is_random,
    is_technical,
    is_unlike_a_word,
    stands_for_a_secret,
)

_HINT = re.compile(
    "pass|pw|secret|token|key|auth|cred|cookie|bearer|sig|sess|парол|токен|ключ|密码"
    "|curl|mysql|redis-cli|login|identified"
)
# The keyword must end the name: token_ttl and PASSWORD_MIN_LENGTH are about a secret, not one.
_KEYWORD = re.compile(
    r"""(?:(?P<password>pass(?:word|wd|wort|phrase|code)|(?:db|smtp|user|admin|require|store)
            [-_]?(?:pass|pwd?)|masterauth|pwd|пароль|密码)
      | (?P<key>(?:api|access|secret|private|signing|encryption|master|account|app|auth|license)
            [-_\ ]?key(?:_base)?|(?:client|app|api|jwt|webhook|session|signing)[-_\ ]?secret
            |(?:access|refresh|auth|api|bot|bearer|private)[-_\ ]?token)
      | secret|token|credentials?|(?P<vague>(?<![a-z])(?:pass|pw|auth|sig|signature|session_?id))
      | токен|ключ)
    (?:[-_]?\d|[-_](?:prod|production|staging|dev|test|old|new|value|b64|base64|hex))?
    (?![a-zа-я0-9_-])""",
    re.VERBOSE | re.IGNORECASE,
)
_NAME_START = re.compile(r"[\w.-]*+$")
_NO_SECRET = re.compile(
    r"(?i)(?:^|[-_.])(?:max|min|num|n|is|has|use|show|next|page|existing|[be]os|pad|unk)[-_]?$"
)
# Only the start of an unquoted value is judged, so that a run of keywords costs little.
_VALUE = r"""(?:[bru]?(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\r])){1,4096}+)
    (?P=quote)|["']?(?P<bare>[^\s"'`]{1,80}+))"""
_LINK = re.compile(
    r"""(?:(?P<assign>(?:\\?["'`]|\*\*)?\]?[ \t]{0,40}
            (?::[ ]?[\w&|\[\]. ]{1,30}?[ ]=|:=|=>|={1,3}|:(?!:)|：)(?:\*\*[ ])?[ \t]{0,40}
            (?:[|>]-?\r?\n[ \t]{1,40})?
          | ["']?\r?\n[ \t]{0,40}value:[ ] | >(?=[^<\s]{1,200}</))
      | (?P<argument>["'],[ ]?(?=["'])|\((?=["']))
      | (?P<prose>[`"']?(?:[ ](?:for|of|on|to|in|от|для|für)(?:[ ][^\s,;]{1,60}){1,5}?)?
            [ ](?:(?:(?:is|was|has[ ]been)[ ])?(?:set|changed|reset|rotated)[ ]to|is|was|ist|lautet
            |defaults[ ]to|to|[-—–])(?:[ ](?:now|still|currently))?:?[ ]
          | [ ](?:for|of|от|для)(?:[ ][^\s,;:]{1,60}){1,4}:[ ] | 是)
      | [ \t]{1,40})"""
    + _VALUE,
    re.VERBOSE,
)
_VALUE_END = re.compile(r"""[&;,](?=[\w-]{1,40}=)|</|\\n|[，。\s"'`]|$""")
_ORDINARY = re.compile(
    r"""(?:str|string|bytes|int|bool|text|any|object|varchar|optional|required|value|data|await|new
    |not|the|an?|if|lambda|self|hidden|empty|unset|missing|invalid|wrong|see|same|env|prompt
    |[bs]crypt|[a-z]+ed|[a-z]*(?:_[a-z]+)+
    |(?:user|api|\w*(?=(?-i:[A-Z][a-z])))?(?:pass(?:word|wd)?|pwd?|secret|token|key|str|name))$""",
    re.VERBOSE | re.IGNORECASE,
)
_PROSE_WORD = re.compile(r"flag|option|argument|and|with|when|must|can|[a-z]{1,3}|[a-z]+[^s]s")
_WELL_KNOWN = {"admin", "changeit", "changeme", "guest", "letmein", "postgres", "qwerty", "root"}
_LINE_END = re.compile(r"[ \t]{0,40}(?:$|[\r\n#])")
_UNIT = re.compile(r" (?:bit|byte|char|digit|sec|min|hour|day)")
_AUTHORIZATION = re.compile(
    r"""(?i)(?:(authorization\\?["']?\]?[ ]?[:=][ ]?\\?["']?)(?:(bearer|basic|token|bot|apikey)[ ])?
    |\bbearer[ ])([\w.~+/-]++=*+)(?![(\[])""",
    re.VERBOSE,
)
_COOKIES = re.compile(r"""(?i)cookie["']?(?:: ?| )["']?((?:[\w.-]++=[^\s;"']*+;? ?)++)""")
_COOKIE = re.compile(r"([\w.-]++)=([^\s;]*+)")
_COOKIE_SETTING = re.compile(r"(?i)path|domain|expires|max-age|samesite")
_COMMAND = re.compile(
    r"""(?:\bcurl\b[^\n]{0,200}?[ ](?:-u|--user)[ =]?["']?[^\s:]{0,60}:
      | \bmysql\w{0,5}[ ](?:[^\n]{0,120}?[ ])?-p
      | \b(?:sshpass|(?:docker|podman|az)[ ]login)[ ](?:[^\n]{0,120}?[ ])?-p[ ]
      | \bredis-cli[ ](?:[^\n]{0,120}?[ ])?-a[ ]
      | IDENTIFIED[ ]BY[ ](?=') | \bPASSWORD[ ](?='))"""
    + _VALUE,
    re.VERBOSE,
)


def named_secrets(text: str) -> Iterator[Span]:
    if not _HINT.search(text.lower()):
        return
    done = 0
    while keyword := _KEYWORD.search(text, done):
        done = keyword.end()
        if span := _value_of(keyword):
            yield span
            done = span[1]
    yield from _in_headers(text)
    yield from _in_commands(text)


def _in_headers(text: str) -> Iterator[Span]:
    for header in _AUTHORIZATION.finditer(text):
        value = header[3].rstrip(".")
        is_certain = header[1] and header[2] and len(value) > 7 and not _ORDINARY.match(value[:99])
        if (is_certain or is_unlike_a_word(value)) and not stands_for_a_secret(value):
            yield header.start(3), header.start(3) + len(value)
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span(1)):
            is_setting = _COOKIE_SETTING.fullmatch(cookie[1]) or stands_for_a_secret(cookie[2])
            if not is_setting and (len(cookie[2]) >= 12 or is_unlike_a_word(cookie[2])):
                yield cookie.span(2)


def _in_commands(text: str) -> Iterator[Span]:
    done = 0
    for command in _COMMAND.finditer(text):
        if stands_for_a_secret(command["quoted"] or command["bare"]):
            continue
        if command["quoted"]:
            yield command.span("quoted")
        elif command.start() >= done:
            span = _unquoted(text, command.start("bare"))
            done = span[1]
            yield span


def _value_of(keyword: re.Match[str]) -> Span | None:
    text = keyword.string
    if not (link := _LINK.match(text, keyword.end())):
        return None
    if link["quoted"]:
        start, value = link.start("quoted"), link["quoted"]
    else:
        start, value = link.start("bare"), _VALUE_END.split(link["bare"], maxsplit=1)[0]
        if is_code(value.rstrip(".,;:)}]")):
            return None
        value = value if stands_for_a_secret(value) else value.rstrip(".,;:)}]\\")
    if stands_for_a_secret(value) or is_technical(value):
        return None
    if not _is_secret(keyword, link, value, start + len(value)):
        return None
    return (start, start + len(value)) if link["quoted"] else _unquoted(text, start)


def _unquoted(text: str, start: int) -> Span:
    end = next(_VALUE_END.finditer(text, start + 1)).start()
    return start, start + max(1, len(text[start:end].rstrip(".,;:)}]\\")))


def _is_secret(keyword: re.Match[str], link: re.Match[str], value: str, end: int) -> bool:
    text = keyword.string
    before = text[max(0, keyword.start() - 40) : keyword.start()]
    prefix = _NAME_START.findall(before)[0]
    name = prefix + keyword[0]
    if _NO_SECRET.search(prefix) or name == "PASS":
        return False
    if keyword["vague"] and not name.isupper() and not link["assign"]:
        return is_random(value) and name.startswith("--")
    if is_unlike_a_word(value):
        is_clear = link["assign"] or link["prose"] or keyword["password"] or keyword["key"]
        return bool(is_clear) or is_random(value) or name.startswith("--") or name.isupper()
    is_variable = name.isupper() and ("_" in name or bool(keyword["password"]))
    is_variable = is_variable and (not keyword["vague"] or keyword[0] in ("PASS", "PW"))
    is_setting = link["assign"] == "=" and (is_variable or before.endswith(("?", "&", ";")))
    is_option = name.startswith("--") and not link["prose"] and not value.startswith("-")
    if value.isdigit():
        is_given = link["assign"] or link["prose"] or is_option
        is_long = len(value) >= (4 if keyword["password"] else 10)
        return bool(is_given) and is_long and not _UNIT.match(text, end)
    if not (keyword["password"] or keyword["key"] or is_variable or is_option):
        return is_setting and len(value) >= 12
    if link["quoted"]:
        is_label = _KEYWORD.search(value) and (" " in value or _ORDINARY.match(value[:99]))
        is_given = link["assign"] or is_option or (link["prose"] and keyword["password"])
        return bool(is_given) and (is_variable or not is_label) and value == value.strip()
    if is_setting:
        return True
    if link["prose"]:
        return bool(keyword["password"]) and (value.count("-") >= 3 or value in _WELL_KNOWN)
    # What is left is a plain word, which in code is a variable and in prose the next word.
    if _ORDINARY.match(value[:99]) and not (is_variable and link["assign"] == ": "):
        return False
    if is_option:
        return not value.isupper() and not _PROSE_WORD.fullmatch(value)
    is_whole = link["assign"] == "=" and text[end : end + 1] == " "
    return bool(link["assign"] and (is_whole or _LINE_END.match(text, end)))
