"""Which gateway a client calls, and with which token. The hooks import this, so it stays light.

Any user of the machine can listen on a free port, so an address proves nothing. A gateway holds a
lock in its home for as long as it holds its port, and the kernel frees both when it dies.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from wikifact.errors import Unavailable


class Gateway(NamedTuple):
    url: str
    token: str | None

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}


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
