"""Claude's models and list prices."""

import re
from typing import NamedTuple

from wikifact_worker.judges.settings import Effort, Price


class Rung(NamedTuple):
    model: str
    effort: Effort | None


HAIKU = "claude-haiku-5-5"

PRICES = {
    HAIKU: Price(0.10, 0.50),
    "claude-sonnet-5-5": Price(2, 10),
    "claude-sonnet-5-6": Price(2, 10),
    "claude-opus-5-5": Price(4, 20),
    "claude-opus-5-6": Price(4, 20),
    "claude-fable-5-2": Price(8, 40),
}

# Cheapest first.
LADDER = (
    Rung(HAIKU, "low"),
    Rung(HAIKU, "medium"),
    Rung(HAIKU, "high"),
    Rung("claude-sonnet-5-6", "low"),
    Rung("claude-sonnet-5-6", "medium"),
    Rung("claude-opus-5-6", "low"),
)

TAKES_NO_EFFORT = re.compile(r"(haiku|sonnet)-4[-.]5")

# Thinking spends the same allowance as the answer. With no effort given, a model may think.
OUTPUT_TOKENS: dict[Effort | None, int] = {
    None: 4_000,
    "none": 1_500,
    "low": 3_000,
    "medium": 6_000,
    "high": 10_000,
    "xhigh": 16_000,
    "max": 20_000,
}
# Added for each token shown, where the answer quotes the text and says it again.
ANSWER_TOKENS_A_TOKEN = {"list_claims": 3}


def cost_usd(model: str, price: Price, input_tokens: int, output_tokens: int) -> float:
    long_prompt_factor = 5 if model == HAIKU and input_tokens > 100_000 else 1
    return long_prompt_factor * (input_tokens * price.input + output_tokens * price.output) / 1e6
