"""How a fact's quotes are shown."""

import pytest

from wikifact import render
from wikifact.domain.facts import Reference
from wikifact.domain.fields import now
from wikifact.domain.views import FactDetail

OLD = 'def __init__(\n    self,\n    sep=".",\n    salt=None,\n):'
NEW = OLD.replace('"."', '":"')
DIFF = ['  | -    sep=".",', '  | +    sep=":",']


def shown(*pieces):
    common = {"kind": "file", "ref": "signer.py:1-5", "observed_at": now(), "version": 1}
    evidence = [Reference(**common, support=1, **piece) for piece in pieces]
    own = {"id": "f_aaaaaaaaaaaa", "text": "A fact.", "status": "active", "reason": None}
    links = {"rests_on": [], "dependents": [], "rivals": [], "versions": []}
    fact = FactDetail.model_construct(
        **own, **links, confidence=0.9, source="signer.py", checked_at=now(), evidence=evidence
    )
    return [line[2:] for line in render.fact_detail(fact).splitlines() if line.startswith("    |")]


@pytest.mark.parametrize("now_reads", [NEW, None])
def test_a_quote_keeps_its_lines_and_the_one_that_it_replaced_is_a_diff(now_reads):
    lines = shown({"text": NEW}, {"text": OLD, "state": "replaced", "now_reads": now_reads})
    assert lines == [*(f"  | {line}" for line in NEW.split("\n")), *DIFF]


def test_a_quote_that_has_changed_is_a_diff():
    assert shown({"text": OLD, "state": "vanished", "now_reads": NEW}) == DIFF
