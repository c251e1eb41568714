"""What the clients claim: few values for few settings, so that they repeat and contradict."""

import hashlib
import random
import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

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


# The fact that the clients last saw for a wiki, service and setting: its id and its value.
Known = dict[tuple[str, str, str], tuple[str, int]]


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
