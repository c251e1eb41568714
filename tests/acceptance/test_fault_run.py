"""The short form of `wikifact eval faults`, on real processes."""

from functools import partial

import pytest

from rig import said, wait_until
from wikifact.client import Client
from wikifact.domain.inputs import Submission
from wikifact.settings import Settings
from wikifact_evals.faults import stacks
from wikifact_evals.faults.injection import HOLDER, Fault
from wikifact_evals.faults.run import Plan, run
from wikifact_evals.faults.stacks import is_ready
from wikifact_evals.scratch import eventually
from wikifact_worker.runner import MAX_ATTEMPTS

PAUSE = Fault("pause", (HOLDER,), "judged")
SHORT = [
    PAUSE,
    Fault("kill", ("gateway",)),
    Fault("kill", (HOLDER,), "written"),
    Fault("wipe", ("redis",), "judged"),
    Fault("restart", ("postgres",)),
    Fault("pause", (HOLDER,), "written"),
    Fault("kill", ("postgres",), "written"),
    Fault("hang", ("redis",)),
    Fault("kill", ("embedder", "redis"), "judged"),
]


@pytest.fixture(scope="module")
def target():
    with stacks.as_processes(
        "scripted", lease=2, console=False, logs=None, hang_seconds=4
    ) as running:
        yield running


def test_requests_under_faults_lose_nothing(target):
    report = run(target, Plan(seed=1, requests=180, faults=SHORT))

    assert report.sound, report.text()
    assert report.acknowledged == 180
    assert all(strike.open_requests for strike in report.strikes), report.text()
    assert sum(strike.resumed_seconds is not None for strike in report.strikes) == 3
    assert {"created", "confirmed", "corrected", "retired", "split"} <= report.outcomes.keys()
    assert report.questions["support answered"]


def test_the_checker_fails_when_fencing_is_switched_off(target):
    report = run(target, Plan(seed=2, requests=20, faults=[PAUSE], fencing=False))

    assert not report.sound
    assert report.checks["the paused worker committed nothing"], report.text()
    assert report.checks["a wiki has one writer at a time"]


def test_a_request_whose_worker_is_killed_every_time_is_parked_and_the_queue_moves_on(target):
    eventually("the stack", partial(is_ready, target), 300)
    claims = ["The timeout of kavox is 30 s.", "The timeout of lumox is 60 s."]
    traps = target.traps
    with Client(Settings(url=target.gateway_url, token=target.token)) as client:
        traps.arm("judged")
        poison, following = [
            client.submit("poisoned", Submission(claim=claim, evidence=[said(claim)]))
            for claim in claims
        ]
        for attempts_left in reversed(range(MAX_ATTEMPTS)):
            caught = wait_until(traps.caught, seconds=180)
            with target.paused(caught.worker):
                traps.release()
                if attempts_left:
                    traps.arm("judged")
                target.kill(caught.worker)

        assert client.request("poisoned", following.id, wait=180).outcome == "created"
        parked = client.request("poisoned", poison.id)
    assert (parked.status, parked.claim) == ("failed", claims[0])
    assert "parked" in parked.reason
