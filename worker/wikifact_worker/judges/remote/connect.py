"""Check the settings, and wire a caller to the endpoint that they name."""

from ipaddress import ip_address
from typing import get_args
from urllib.parse import urlsplit

import httpx2

from wikifact.domain.trace import Costs
from wikifact.errors import InvalidInput
from wikifact_worker.judges.remote.caller import Caller
from wikifact_worker.judges.remote.catalogue import LADDER, PRICES, Rung
from wikifact_worker.judges.remote.compatible import CompatibleTransport, WholePromptTransport
from wikifact_worker.judges.remote.transport import MeteredTransport, Transport
from wikifact_worker.judges.settings import JudgeSettings, Price, QuestionName

ANTHROPIC_URL = "https://api.anthropic.com"


def connect(settings: JudgeSettings, costs: Costs) -> Caller:
    key = settings.judge_api_key.get_secret_value() if settings.judge_api_key else None
    default = _default_rung(settings)
    rungs = {
        name: Rung(
            settings.judge_model_for.get(name, default.model),
            settings.judge_effort_for.get(name, default.effort),
        )
        for name in get_args(QuestionName)
    }
    if settings.judge_provider == "anthropic" and any(r.effort == "none" for r in rungs.values()):
        raise InvalidInput("Claude has no effort `none`; its lowest is `low`.")
    prices = {rung.model: _price(settings, rung.model) for rung in (default, *rungs.values())}
    transport: Transport = MeteredTransport(
        _transport(settings, key), costs, prices, settings.daily_cap_usd
    )
    if settings.judge_provider == "openai":
        transport = WholePromptTransport(transport, not any(map(any, prices.values())))
    return Caller(transport, default, rungs, secret=key)


def _default_rung(settings: JudgeSettings) -> Rung:
    if settings.judge_provider == "anthropic":
        cheapest = LADDER[0]
        return Rung(
            settings.judge_model or cheapest.model, settings.judge_effort or cheapest.effort
        )
    if not settings.judge_model:
        raise InvalidInput(
            "The openai provider has no default model. Set WIKIFACT_JUDGE_MODEL to one that the "
            "server offers."
        )
    return Rung(settings.judge_model, settings.judge_effort)


def _price(settings: JudgeSettings, model: str) -> Price:
    if price := (PRICES | settings.judge_prices).get(model):
        return price
    if settings.judge_api_key is None:
        return Price(0, 0)
    raise InvalidInput(
        f"The price of {model} is not known, so the daily cap could not hold. Set "
        f"WIKIFACT_JUDGE_PRICES={model}=INPUT/OUTPUT in dollars for a million tokens (0/0 if it "
        f"is free), or use one of {', '.join(PRICES)}."
    )


def _transport(settings: JudgeSettings, key: str | None) -> Transport:
    if settings.judge_provider == "openai":
        if not settings.judge_url:
            raise InvalidInput(
                "The openai provider needs WIKIFACT_JUDGE_URL, such as http://127.0.0.1:11434/v1."
            )
        return CompatibleTransport(settings.judge_url, key, _http(settings.judge_url, settings))
    if key is None:
        raise InvalidInput(
            "Claude needs WIKIFACT_JUDGE_API_KEY; ANTHROPIC_API_KEY is never read, so that nothing "
            "is billed by accident. For a served model, set WIKIFACT_JUDGE_PROVIDER=openai."
        )

    from wikifact_worker.judges.remote.claude import ClaudeTransport

    url = settings.judge_url or ANTHROPIC_URL
    return ClaudeTransport(url, key, _http(url, settings))


def _http(url: str, settings: JudgeSettings) -> httpx2.Client:
    seconds = settings.judge_timeout_seconds
    return httpx2.Client(
        timeout=httpx2.Timeout(seconds, connect=min(seconds, 10)),
        # Prompts for a model on this machine must not leave it through HTTP_PROXY.
        trust_env=not _is_loopback(urlsplit(url).hostname or ""),
    )


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
