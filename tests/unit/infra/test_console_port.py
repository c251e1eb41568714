"""What answers at the console's port while no console runs."""

import socket
import subprocess
import sys
from urllib.parse import urljoin, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.settings import Settings
from wikifact_evals.scratch import free_port
from wikifact_infra.console import held_port


@pytest.fixture(scope="module")
def port():
    with held_port(Settings(console_port=free_port())) as port:
        yield port


def answer(port, request):
    port.take_back()
    with socket.create_connection(("127.0.0.1", urlsplit(port.url).port), 60) as line:
        line.sendall(request)
        line.shutdown(socket.SHUT_WR)
        with line.makefile("rb") as reply:
            return reply.read().decode()


def location(port, target):
    reply = answer(port, b"GET " + target + b" HTTP/1.1\r\n\r\n")
    assert reply.startswith("HTTP/1.1 307")
    return reply.partition("Location: ")[2].partition("\r\n")[0]


@pytest.mark.parametrize("sent", [b"", b"hello\n", b"GET /_stcore/health HTTP/1.1\r\n\r\n"])
def test_a_probe_is_no_visit(port, sent):
    assert answer(port, sent).endswith("\r\n\r\nok") == (b"health" in sent)
    assert not port.visited.is_set()


def test_a_visitor_is_told_to_ask_again_for_the_same_page(port):
    assert location(port, b"/facts?wiki=shop&q=a%20b+c") == "/facts?wiki=shop&q=a%20b+c"
    assert port.visited.is_set()


@settings(derandomize=True, deadline=None)
@given(st.text("/\\a.:@#%\0é", min_size=1))
def test_no_address_leads_to_another_site(port, target):
    led_to = location(port, target.encode()).replace("\\", "/")
    assert urljoin(port.url, led_to).startswith(port.url)


def test_the_supervisor_loads_no_library_that_only_a_service_needs():
    script = "import sys, wikifact_infra.supervisor; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"streamlit", "httpx2", "detect_secrets", "numpy", "typer"}.isdisjoint(loaded)
