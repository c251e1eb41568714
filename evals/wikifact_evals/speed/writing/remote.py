"""A slow model as the judge: one call at a time beside calls made ahead, on the same claims."""

from concurrent.futures import ThreadPoolExecutor

from wikifact_evals.scratch import scratch_stack
from wikifact_evals.speed.writing.claims import stream
from wikifact_evals.speed.writing.queueing import Drained, contents, drain
from wikifact_evals.speed.writing.slow_model import slow_model

_AT_ONCE = 16


def measure(requests: int, call_seconds: float) -> dict[str, object]:
    def run(at_once: int) -> tuple[Drained, object]:
        with (
            slow_model(call_seconds) as judge,
            scratch_stack(judge | {"WIKIFACT_JUDGE_CALLS_AT_ONCE": str(at_once)}) as client,
        ):
            drained = drain((client, "bench", claim) for claim in stream(requests))
            return drained, contents(client, "bench")

    with ThreadPoolExecutor(2) as pool:
        (serial, serial_wiki), (ahead, ahead_wiki) = pool.map(run, (1, _AT_ONCE))
    return {
        "requests": requests,
        "seconds, one call at a time": round(serial.seconds, 1),
        f"seconds, {_AT_ONCE} calls at once": round(ahead.seconds, 1),
        "times the rate (target: 8 or more)": round(serial.seconds / ahead.seconds, 1),
        "same outcomes and final wiki": (serial.outcomes, serial_wiki)
        == (ahead.outcomes, ahead_wiki),
        "model calls, one at a time": _calls(serial),
        "model calls, at once": _calls(ahead),
    }


def _calls(drained: Drained) -> int:
    return sum(len(request.model_calls) for request in drained.with_parts)
