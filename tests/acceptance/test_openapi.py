"""Schemathesis sends each REST route what its OpenAPI description allows, and what it does not."""

import json
import math

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from wikifact.domain.inputs import Import
from wikifact.domain.requests import RequestList

WIKI = "schemathesis"
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]


@schemathesis.serializer("application/jsonl")
def _as_one_line(_, value):
    return json.dumps(value).encode() if not isinstance(value, bytes) else value


def exercise(operation, mode, known, gateway):
    @given(operation.as_strategy(generation_mode=mode))
    @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    def call(case):
        case.path_parameters = {k: known.get(k, v) for k, v in case.path_parameters.items()}
        case.query.pop("wait", None)
        # The HTTP server refuses a URL of over 64 KiB itself, before any route sees it.
        if isinstance(paths := case.query.get("path"), list):
            case.query["path"] = [str(path)[:20] for path in paths]
        if isinstance(case.body, dict):
            # A wiki that is bound to a repository would call GitHub.
            case.body.pop("repository", None)
        case.call_and_validate(checks=CHECKS, headers=gateway.headers)

    call()


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_no_input_gets_a_server_error_or_an_undescribed_answer(stack, subtests, mode):
    filed = stack.import_facts(WIKI, Import(facts=[{"text": "The logo is blue."}]), math.inf)
    # Real ids, so that a call gets past the look-up.
    known = {"wiki": WIKI, "fact_id": filed.fact_ids[0], "request_id": filed.id}
    gateway = stack.settings.gateway()
    schema = schemathesis.openapi.from_url(f"{gateway.url}/openapi.json", headers=gateway.headers)
    # Deleting would take the wiki from the others.
    operations = [found.ok() for found in schema.exclude(method="DELETE").get_all_operations()]
    assert len(operations) > 40
    for operation in operations:
        if operation.query or operation.body or mode.is_positive:
            with subtests.test(operation.label):
                exercise(operation, mode, known, gateway)

    # Cleanup goes last, so whatever was accepted has then been through the worker.
    stack.cleanup(WIKI, math.inf)
    assert stack.call(RequestList, "GET", f"/{WIKI}/requests?status=failed").requests == []
    stack.delete(WIKI)
