"""What the clients claim, and a scripted judge that is never wrong about those sentences.

It is unsure of some, so that questions open. Whatever the checker then finds is a fault of the
system and not of a model.
"""

import hashlib
import random
import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast

from wikifact_worker.judges import questions as q

WORDINGS = {
    "timeout": (
        "The timeout of {service} is {value} s.",
        "The service {service} has a timeout of {value} s.",
        "The timeout of {service} is now {value} s.",
    ),
    "replicas": (
        "The service {service} runs {value} replicas.",
        "There are {value} replicas of {service}.",
    ),
    "call": ("A call to {service} is given up after {value} s.",),
    "caller": ("A caller of {service} waits for {value} s at most.",),
}
PREMISE_OF = {"call": "timeout", "caller": "call"}
REMOVED = "The {setting} setting of {service} was removed."
# The scripted judge is unsure of a quote that ends so, and of what this wording contradicts.
UNCLEAR = " # or so"
HARD_WORDING = 2
VALUES = (10, 20, 30, 60)

Kind = Literal[
    "value",
    "correction",
    "retraction",
    "derived",
    "split",
    "document",
    "unsupported",
    "unclear",
    "hard",
]
SHARES: dict[Kind, int] = {
    "value": 34,
    "correction": 12,
    "retraction": 8,
    "derived": 22,
    "split": 8,
    "document": 4,
    "unsupported": 4,
    "unclear": 4,
    "hard": 4,
}
_REQUESTS_A_SERVICE = 25
_SERVICES_AT_ONCE = 3
_PATTERNS = [
    (setting, re.compile(wording.format(service=r"(?P<service>\w+)", value=r"(?P<value>\d+)")))
    for setting, wordings in WORDINGS.items()
    for wording in wordings
]


# The fact that the clients last saw for a wiki, service and setting: its id and its value.
Known = dict[tuple[str, str, str], tuple[str, int]]

_NAME = "scripted"


class Statement(NamedTuple):
    service: str
    setting: str
    value: int

    @property
    def subject(self) -> tuple[str, str]:
        return self.service, self.setting

    @property
    def line(self) -> str:
        return f"{self.service}.{self.setting} = {self.value}"

    def worded(self, choice: int) -> str:
        wordings = WORDINGS[self.setting]
        return wordings[choice % len(wordings)].format(service=self.service, value=self.value)


def statements(text: str) -> list[Statement]:
    return [
        Statement(found["service"], setting, int(found["value"]))
        for setting, pattern in _PATTERNS
        for found in pattern.finditer(text)
    ]


@dataclass(frozen=True)
class Order:
    """A request to make. The seed fixes all but the ids, which come from earlier answers."""

    number: int
    wiki: str
    kind: Kind
    stated: Statement
    wording: int = 0
    # Sent again after it was acknowledged, as by a client that lost the reply.
    twice: bool = False

    def body(self, known: Known) -> dict[str, Any]:
        stated = self.stated
        body = self._stating(stated)
        held = known.get((self.wiki, *stated.subject))
        if self.kind == "correction" and held:
            body["corrects"] = held[0]
        elif self.kind == "retraction" and held:
            claim = REMOVED.format(**stated._asdict())
            body |= {"claim": claim, "retracts": held[0]}
            body["evidence"][0] |= {"kind": "user", "ref": "chat", "text": claim}
        elif self.kind == "derived":
            body = self._derived(known) or body
        elif self.kind == "split":
            body = self._stating(*(stated._replace(setting=s) for s in ("timeout", "replicas")))
        elif self.kind == "document":
            body["evidence"][0] |= {"kind": "document", "ref": "README.md", "text": body["claim"]}
        elif self.kind == "unsupported":
            body["evidence"][0]["text"] = stated._replace(value=stated.value + 1).line
        elif self.kind == "unclear":
            body["evidence"][0]["text"] += UNCLEAR
        elif self.kind == "hard":
            claim = body["claim"] = stated._replace(setting="timeout").worded(HARD_WORDING)
            body["evidence"] = [{"kind": "command", "ref": f"probe {self.number}", "text": claim}]
        return body | {"key": f"request-{self.number}"}

    def _stating(self, *stated: Statement) -> dict[str, Any]:
        # Each at a commit of its own, or a value that was once replaced could not return.
        commit = hashlib.sha256(str(self.number).encode()).hexdigest()[:12]
        return {
            "claim": " ".join(one.worded(self.wording) for one in stated),
            "evidence": [
                {
                    "kind": "file",
                    "ref": f"{one.service}/{one.setting}.toml:1",
                    "text": one.line,
                    "commit": commit,
                }
                for one in stated
            ],
        }

    def _derived(self, known: Known) -> dict[str, Any] | None:
        service = self.stated.service
        for setting in ("caller", "call") if self.wording else ("call",):
            if premise := known.get((self.wiki, service, PREMISE_OF[setting])):
                claim = Statement(service, setting, premise[1]).worded(0)
                return {"claim": claim, "rests_on": [premise[0]]}
        return None


def choice(question: dict[str, Any]) -> str:
    """What a reader who is never wrong about these sentences answers."""
    if question["kind"] == "relation":
        return (
            "same" if statements(question["claim"]) == statements(question["fact"]) else "replaces"
        )
    return "yes" if question["kind"] == "support" else "false"


def orders(seed: int, count: int, wikis: list[str]) -> list[Order]:
    dice = random.Random(f"orders {seed}")
    made = []
    for number in range(count):
        # A moving window, so that all clients write about the same services at the same time.
        service = number // _REQUESTS_A_SERVICE + dice.randrange(_SERVICES_AT_ONCE)
        [kind] = dice.choices(list(SHARES), list(SHARES.values()))
        setting = dice.choice(["timeout", "timeout", "replicas"])
        stated = Statement(service_name(service), setting, dice.choice(VALUES))
        wiki = wikis[service % len(wikis)]
        made.append(Order(number, wiki, kind, stated, dice.randrange(2), dice.random() < 0.05))
    return made


def service_name(number: int) -> str:
    """A made-up word for each number. It ends in x, which no stemmer takes off."""
    name = ""
    while number or len(name) < 4:
        number, syllable = divmod(number, 48)
        name += "bdfgklmnprtv"[syllable // 4] + "aiou"[syllable % 4]
    return name + "x"


class ScriptedJudge:
    def ask(self, question: q.Question[q.A]) -> q.A:
        return cast(q.A, _answer(question) or question.unanswered(_NAME, ""))


def _answer(question: q.Question[Any]) -> q.Answer | None:
    match question:
        case q.CheckClaim(claim) if len(statements(claim)) > 1:
            parts = tuple(f"{sentence.strip()}." for sentence in claim.split(".") if sentence)
            return q.ClaimAnswer(kind="compound", parts=parts, judge=_NAME)
        case q.CheckClaim():
            return q.ClaimAnswer(kind="fact", judge=_NAME)
        case q.MatchScope(claim, candidates):
            same = [
                n for n, near in enumerate(candidates) if _subjects(near.text) == _subjects(claim)
            ]
            return q.ScopeAnswer(matches=tuple(same), judge=_NAME)
        case q.Support() if _supported(question):
            return q.SupportAnswer(verdict="supported", score=0.9, judge=_NAME)
        case q.Support() if any(piece.text.endswith(UNCLEAR) for piece in question.evidence):
            return question.unanswered(_NAME, "")
        case q.Support():
            return q.SupportAnswer(verdict="insufficient", score=0.1, judge=_NAME)
        case q.Relate(existing, incoming):
            if _subjects(existing) != _subjects(incoming):
                return q.RelationAnswer(relation="unrelated", judge=_NAME)
            if statements(existing) == statements(incoming):
                return q.RelationAnswer(relation="repeat", judge=_NAME)
            return q.RelationAnswer(relation="contradict", sure=not _is_hard(incoming), judge=_NAME)
        case q.Withdraws():
            return q.YesNo(yes=True, judge=_NAME)
        case q.StillFollows(fact, unchanged, changes):
            premises = [*unchanged, *(change.now for change in changes if change.now)]
            return q.YesNo(yes=_follows(statements(fact)[0], premises), judge=_NAME)
    return None


def _subjects(text: str) -> list[tuple[str, str]]:
    return [stated.subject for stated in statements(text)]


def _is_hard(text: str) -> bool:
    return any(s.setting == "timeout" and s.worded(HARD_WORDING) == text for s in statements(text))


def _supported(question: q.Support) -> bool:
    quotes = {piece.text for piece in question.evidence}
    return question.claim in quotes or any(
        stated.line in quotes or _follows(stated, list(question.premises))
        for stated in statements(question.claim)
    )


def _follows(stated: Statement, premises: list[str]) -> bool:
    needed = stated._replace(setting=PREMISE_OF.get(stated.setting, ""))
    return needed in statements(" ".join(premises))
