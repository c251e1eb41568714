"""What a name says of its value, from its parts: `DB_PASSWORD_RO` is db, password and ro."""

import re
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    PASSWORD = auto()
    # An API key, a client secret, an access token: nothing else is called so.
    CREDENTIAL = auto()
    # Each of these three also has a harmless sense: a Kubernetes object, a word, an index.
    SECRET = auto()
    TOKEN = auto()
    KEY = auto()
    VAGUE = auto()


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_HEADS = {
    Kind.PASSWORD: "password passwd passphrase passcode passwort kennwort contraseña senha пароль"
    " 密码 パスワード requirepass masterauth sshpass storepass keypass rootpw bindpw",
    Kind.SECRET: "secret psk 密钥",
    Kind.TOKEN: "token credential cred pass pw pwd токен 令牌",
    Kind.KEY: "key pat ключ",
    Kind.VAGUE: "auth sig signature salt pepper sessionid",
}
_KINDS = {head: kind for kind, heads in _HEADS.items() for head in heads.split()}
# Every name that has a head holds one of these.
HINT = re.compile("|".join(sorted(_KINDS, key=len, reverse=True)) + "|session_?id")
_GLUED = re.compile(r"(.{2,}?)(password|passwd|secret|token|key|pass|pwd|pw)s?")
_PART = re.compile(r"[A-Z]+(?![a-zñ])|[A-Z]?[a-zñ]+|[^\W\d_a-zA-Z]+")

# Just before the head, these leave no doubt...
_CONFIRMING = word_set(
    "api access secret private priv signing encryption master account app application auth license"
    " client jwt webhook session refresh bot bearer oauth consumer hmac shared cookie admin"
)
_LOGINS = word_set(
    "db database smtp mail ftp user admin root mysql pg redis ldap proxy login bind my"
)
# ...and these give it its harmless sense.
_HARMLESS = {
    Kind.KEY: word_set(
        "cache sort primary foreign partition public pub publishable site idempotency routing hash"
        " lookup index object row shard unique group map dict lock dedup deduplication translation"
        " composite natural range host project issue meta state"
    ),
    Kind.TOKEN: word_set("page next continuation cursor cancel cancellation bos eos pad unk sep"),
    Kind.SECRET: word_set("tls ssl cert pull existing kubernetes"),
}
# A name that starts so is a switch, a count or an action.
_LEADING = word_set("max min num n is has use show hide allow enable disable no ask skip")
# After the head, these make it a name about a secret...
_ABOUT = word_set(
    "name id file path dir url uri endpoint header field param prefix suffix type kind format ttl"
    " length len size count limit min max timeout expiry expires expiration lifetime age days"
    " algorithm alg method mode scheme backend class provider policy regex re pattern label prompt"
    " message msg text help error template env var ref arn version enabled required hash hasher"
    " encryption fingerprint digest rotation store manager command cmd user username stdin"
    " source strategy strength location host server port region issuer audience scope owner"
)
# ...and these say which copy of it is meant. Any other part leaves that open.
_COPIES = word_set(
    "prod production staging stage dev test local old new previous current next value data base"
    " b hex ro rw readonly fallback backup primary secondary admin root replica plain raw default"
)
_LESS_SURE = {Kind.PASSWORD: Kind.TOKEN, Kind.CREDENTIAL: Kind.TOKEN, Kind.SECRET: Kind.KEY}


def parts_of(name: str) -> list[str]:
    return [part.lower() for part in _PART.findall(name)]


def has_a_head(name: str) -> bool:
    return any(_singular(part) in _KINDS for part in parts_of(name))


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """None for a name that holds no secret, though it may be about one."""
    parts = [piece for part in parts_of(name) for piece in _unglued(part)]
    if parts[-2:] == ["session", "id"]:
        return Kind.VAGUE
    heads = [at for at, part in enumerate(parts) if part in _KINDS]
    if not heads or (parts[0] in _LEADING and heads[0] == 1 and " " not in name):
        return None
    at = heads[-1]
    head, before, after = parts[at], parts[at - 1] if at else "", parts[at + 1 :]
    kind = _KINDS[head]
    if any(part in _ABOUT or part.removesuffix("s") in _ABOUT for part in after):
        return None
    if before in _HARMLESS.get(kind, ()):
        return Kind.VAGUE if kind is Kind.SECRET else None
    if head in ("pass", "pw", "pwd"):
        is_login = before in _LOGINS or (name.isupper() and before) or head == "pwd"
        kind = Kind.PASSWORD if is_login else kind
    elif before in _CONFIRMING and kind in (Kind.SECRET, Kind.TOKEN, Kind.KEY):
        kind = Kind.CREDENTIAL
    elif kind is Kind.KEY and not before and not (after and name.isupper()):
        kind = Kind.VAGUE
    if _COPIES.issuperset(after):
        return kind
    # TOKEN_GITLAB says whose it is, and token_stream may say anything.
    if name.isupper():
        return Kind.SECRET if kind is Kind.PASSWORD else _LESS_SURE.get(kind, kind)
    return _LESS_SURE.get(kind, Kind.VAGUE)


def _singular(part: str) -> str:
    return part[:-1] if part.endswith("s") and part[:-1] in _KINDS else part


def _unglued(part: str) -> tuple[str, ...]:
    """PGPASSWORD and apikey are two parts each. Bypass and monkey are one."""
    part = _singular(part)
    glued = None if part in _KINDS else _GLUED.fullmatch(part)
    if glued and (len(glued[2]) > 4 or glued[1] in _CONFIRMING or glued[1] in _LOGINS):
        return glued.groups()
    return (part,)
