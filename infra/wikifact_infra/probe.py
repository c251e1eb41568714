"""A container's health check: `python -m wikifact_infra.probe SERVICE` exits 0 if it serves.

It runs every few seconds, so it imports only what the one service needs.
"""

import os
import sys
from http.client import HTTPConnection, HTTPException
from typing import Literal

from wikifact_infra.container import environment


def fault(service: str) -> str | None:
    match service:
        case "gateway":
            # Not /readyz: a gateway without a worker still searches and queues.
            return _http_fault(os.environ["WIKIFACT_PORT"], "/healthz")
        case "console":
            return _http_fault(os.environ["WIKIFACT_CONSOLE_PORT"], "/_stcore/health")
        case "embedder" | "worker":
            return _heartbeat_fault(service)
    return "name one of gateway, console, embedder and worker"


def _http_fault(port: str, path: str) -> str | None:
    connection = HTTPConnection("127.0.0.1", int(port), timeout=5)
    try:
        connection.request("GET", path)
        status = connection.getresponse().status
    except (OSError, HTTPException) as error:
        return f"{path} does not answer: {error}"
    finally:
        connection.close()
    return None if status == 200 else f"{path} answers {status}"


def _heartbeat_fault(service: Literal["embedder", "worker"]) -> str | None:
    from redis import Redis

    from wikifact import heartbeat

    with Redis.from_url(environment(os.environ)["WIKIFACT_REDIS_URL"]) as redis:
        health = heartbeat.read(redis, service)
    # A worker whose judge is paused, as by the daily cap, is working as it should.
    return None if health.ready else health.detail


if __name__ == "__main__":
    sys.exit(fault(" ".join(sys.argv[1:])))
