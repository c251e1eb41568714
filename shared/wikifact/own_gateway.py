"""Which gateway a client calls, and with which token. The hooks import this, so it stays light.

Any user of the machine can listen on a free port, so an address proves nothing. A gateway holds a
lock in its home for as long as it holds its port, and the kernel frees both when it dies.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from wikifact.errors import Unavailable

_ANSWER_BYTES = 4 * 1024**2


class Gateway(NamedTuple):
    url: str
    token: str | None

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def call(self, route: str, seconds: float, body: bytes | None = None) -> tuple[int, bytes]:
        """The status and the answer, or OSError. With no proxy or redirect, only it is told."""
        # Only a hook that calls pays for this import, and not out of the gateway's time.
        from http.client import HTTPConnection, HTTPException, HTTPSConnection

        answers = []

        def ask() -> None:
            with suppress(OSError, HTTPException, ValueError):
                parts = urlsplit(self.url)
                if not parts.hostname:
                    return
                kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
                headers = self.headers | ({"Content-Type": "application/json"} if body else {})
                with closing(kind(parts.hostname, parts.port or kind.default_port)) as connection:
                    connection.request("POST" if body else "GET", parts.path + route, body, headers)
                    with connection.getresponse() as answer:
                        answers.append((answer.status, answer.read(_ANSWER_BYTES)))

        # A socket's timeout covers neither a name lookup nor an answer that trickles in.
        asking = threading.Thread(target=ask, daemon=True)
        asking.start()
        asking.join(seconds)
        if not answers:
            raise TimeoutError if asking.is_alive() else ConnectionError("no answer")
        return answers[0]


def token_file(home: Path) -> Path:
    return home / "token"


def read_token(home: Path) -> str | None:
    try:
        return token_file(home).read_text("utf-8-sig").strip() or None
    except (OSError, UnicodeError):
        return None


def choose(home: Path, url: str, token: str | None, *, named: bool) -> Gateway:
    """`token` is WIKIFACT_TOKEN, and `named` says that `url` is WIKIFACT_URL."""
    if token := (token or "").strip():
        return Gateway(url, token)
    locks = _locks(home, url)
    for address, lock in locks.items():
        if _is_held(lock):
            return Gateway(address, read_token(home))
    if named and not any(map(os.path.exists, locks.values())):
        return Gateway(url, None)
    # Whoever has the port now would see the call, and could answer it with facts of their own.
    raise Unavailable(
        f"no WikiFact of this home answers at {url}; start it with `wikifact up --detach` (after"
        " an upgrade, `wikifact down` first). For another one, such as Compose's, set"
        " WIKIFACT_URL and WIKIFACT_TOKEN"
    )


@contextmanager
def announced(home: Path, url: str) -> Iterator[None]:
    """Tells the home's clients that `url` is theirs. The caller listens there throughout."""
    import fcntl

    [lock] = _locks(home, url).values()
    lock.parent.mkdir(mode=0o700, exist_ok=True)
    lock.touch(mode=0o600)
    with lock.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _locks(home: Path, url: str) -> dict[str, Path]:
    """By address. `localhost` is two addresses, and a stranger may listen on the other one."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme == "http" and parts.hostname and not parts.path:
            hosts = ["127.0.0.1", "::1"] if parts.hostname == "localhost" else [parts.hostname]
            port = parts.port or 80
            return {
                f"http://{f'[{host}]' if ':' in host else host}:{port}": (
                    home / "run" / f"gateway-{host}-{port}.lock"
                )
                for host in hosts
            }
    return {}


def _is_held(lock: Path) -> bool:
    with suppress(OSError), lock.open("rb") as file:
        # Windows has no such module, and runs only clients, which find no lock.
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def setting(name: str) -> str:
    return os.environ.get(f"WIKIFACT_{name}", "")


def home() -> Path:
    """`wikifact.settings` takes too long to import, so this and the next two mirror it."""
    if given := setting("HOME"):
        return Path(given).expanduser().absolute()
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return (data if data.is_absolute() else Path.home() / usual) / "wikifact"


def from_environment() -> Gateway:
    return choose(home(), gateway_url(), setting("TOKEN"), named=bool(setting("URL")))


def gateway_url() -> str:
    if url := setting("URL"):
        return url.rstrip("/")
    try:
        return (home() / "gateway-url").read_text().strip()
    except FileNotFoundError:
        return f"http://127.0.0.1:{setting('PORT') or 7777}"
