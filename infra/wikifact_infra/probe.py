"""A container's health check: `python -m wikifact_infra.probe SERVICE` exits 0 if it serves.

It runs every few seconds, so it keeps to the standard library: importing redis-py and pydantic
would take half a second of processor time each time.
"""

import json
import os
import socket
import sys
from http.client import HTTPConnection, HTTPException
from urllib.parse import unquote, urlsplit

from wikifact_infra.container import environment

_TIMEOUT_SECONDS = 5


def fault(service: str) -> str | None:
    match service:
        case "gateway":
            # Not /readyz: a gateway without a worker still searches and queues.
            return _http_fault(os.environ["WIKIFACT_PORT"], "/healthz")
        case "console":
            return _http_fault(os.environ["WIKIFACT_CONSOLE_PORT"], "/_stcore/health")
        case "embedder" | "worker":
            url = urlsplit(environment(os.environ)["WIKIFACT_REDIS_URL"])
            address = url.hostname, url.port or 6379
            try:
                with socket.create_connection(address, _TIMEOUT_SECONDS) as redis:
                    return heartbeat_fault(redis, unquote(url.password or ""), service)
            except OSError as error:
                return f"Redis does not answer: {error}"
    return "name one of gateway, console, embedder and worker"


def _http_fault(port: str, path: str) -> str | None:
    connection = HTTPConnection("127.0.0.1", int(port), timeout=_TIMEOUT_SECONDS)
    try:
        connection.request("GET", path)
        status = connection.getresponse().status
    except (OSError, HTTPException) as error:
        return f"{path} does not answer: {error}"
    finally:
        connection.close()
    return None if status == 200 else f"{path} answers {status}"


def heartbeat_fault(redis: socket.socket, password: str, service: str) -> str | None:
    """Reads what `wikifact.heartbeat` writes."""
    redis.sendall(f'AUTH "{password}"\r\nGET wikifact:pulse:{service}\r\n'.encode())
    with redis.makefile(encoding="utf-8") as replies:
        _signed_in, length = replies.readline(), replies.readline().strip()
        if not length.startswith("$"):
            return f"Redis answers {length or 'nothing'}"
        if length == "$-1":
            return "not running"
        beat = json.loads(replies.readline())
    # A worker whose judge is paused, as by the daily cap, is working as it should.
    return None if beat["ready"] else beat["detail"] or "starting"


if __name__ == "__main__":
    sys.exit(fault(" ".join(sys.argv[1:])))
