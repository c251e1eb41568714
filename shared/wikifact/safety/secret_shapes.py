"""Secrets known by their shape: providers' tokens and private keys."""

import re
from collections.abc import Iterator

from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.discord import DiscordBotTokenDetector
from detect_secrets.plugins.github_token import GitHubTokenDetector
from detect_secrets.plugins.gitlab_token import GitLabTokenDetector
from detect_secrets.plugins.mailchimp import MailchimpDetector
from detect_secrets.plugins.pypi_token import PypiTokenDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.stripe import StripeDetector
from detect_secrets.plugins.telegram_token import TelegramBotTokenDetector

from wikifact.domain.masks import MASK
from wikifact.safety.secret_values import Span, is_random

# Its other detectors take quadratic time, match ordinary names, or find only a key's first line.
_DETECTORS = (
    DiscordBotTokenDetector,
    GitHubTokenDetector,
    GitLabTokenDetector,
    MailchimpDetector,
    PypiTokenDetector,
    SendGridDetector,
    SlackDetector,
    SquareOAuthDetector,
    StripeDetector,
    TelegramBotTokenDetector,
)
_SHAPES = (
    AWSKeyDetector.denylist[0].pattern,
    *(pattern.pattern for detector in _DETECTORS for pattern in detector().denylist),
    # Lengths are loose, because providers change them and a token cut short still leaks.
    r"(?:AKIA|ASIA)(?:[A-Z0-9]{14}|(?=[A-Z]{0,11}\d)[A-Z0-9]{12})",
    r"(?:gh[pousr]_|[sr]k_(?:live|test)_|whsec_|shp(?:at|ss|ca)_|do[opr]_v1_)[A-Za-z0-9]{12}",
    r"(?:github_pat_|glpat-|sk-ant-[a-z]{3,5}\d\d-|xox[a-z]-|xapp-\d-|GOCSPX-)[\w-]{12}",
    r"(?:AIza|pypi-Ag|AGE-SECRET-KEY-1|ATATT3|AKCp)[\w-]{20}",
    r"(?:ya29|hv[sb])\.[\w-]{20}",
    r"(?:hf_|npm_|gsk_|r8_|xai-|pplx-|lin_api_|ntn_|sbp_|glsa_|sk[-_])[A-Za-z0-9]{20}",
    r"sk-(?:ant|proj|svcacct|admin|or|live|test)-(?=[\w-]{0,40}[A-Z0-9]|[a-z]{16})[\w-]{12}",
    r"(?:SK|dapi|wikifact_)[0-9a-f]{32}",
    r"(?<![-_])eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]++)*+",
    r"(?<=/api/webhooks/)\d{8,}+/[\w-]{20}",
)
_TOKEN = re.compile(
    rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%3D)|(?<=/bot))(?:{'|'.join(_SHAPES)})[\w-]*+", re.ASCII
)
_LONG_WORD = re.compile(r"(?<!\S)\S{16,}")
_AWS = re.compile("AKIA|ASIA|AWS|aws")
_AWS_SECRET = re.compile(r"(?<![\w/+-])[A-Za-z0-9/+]{40}(?![\w/+=-])")
_KEY_EDGE = re.compile(
    r"(?:(BEGIN)|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?|(Private-Lines:)|Private-MAC:"
)
_KEY_RUN = re.compile(r"\\[nr]|(\[secret\]|[A-Za-z0-9+/]++=*+)")


def shaped_secrets(text: str) -> Iterator[tuple[Span, str]]:
    """Each with a word for what it is."""
    for word in _LONG_WORD.finditer(text):
        for token in _TOKEN.finditer(text, *word.span()):
            yield token.span(), "token"
    if _AWS.search(text):
        for key in _AWS_SECRET.finditer(text):
            if is_random(key[0]) and not key[0].islower() and not key[0].isupper():
                yield key.span(), "AWS key"
    if "PRIVATE KEY" in text or "Private-Lines:" in text:
        yield from ((line, "private key") for line in _private_keys(text))


def _private_keys(text: str) -> Iterator[Span]:
    """The lines of each key. A quote may begin or end in the middle of one."""
    start, inside = 0, False
    for edge in _KEY_EDGE.finditer(text):
        opens = bool(edge[1] or edge[2])
        if inside or not opens:
            yield from _key_lines(text, start, edge.start(), inside and not opens)
        start, inside = edge.end(), opens
    if inside:
        yield from _key_lines(text, start, len(text), closed=False)


def _key_lines(text: str, start: int, end: int, closed: bool) -> Iterator[Span]:
    runs = [run for run in _KEY_RUN.finditer(text, start, end) if run[1]]
    after_key_line = False
    for run in runs:
        line = run[0]
        is_key_line = len(line) >= 16 and (closed or not (line.islower() or line.istitle()))
        is_short_tail = closed and run is runs[-1] and (after_key_line or line.startswith("MII"))
        if is_key_line or is_short_tail or (line.endswith("=") and after_key_line):
            yield run.span()
        after_key_line = after_key_line or is_key_line or line == MASK
