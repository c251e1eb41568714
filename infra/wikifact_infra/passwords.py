"""Makes the passwords of Compose's PostgreSQL and Redis, once, in a volume that they share."""

import os
import secrets
from pathlib import Path

FOLDER = Path("/passwords")


def generate(folder: Path) -> None:
    for server in ("postgres", "redis"):
        if not (folder / server).exists():
            _write(folder / server, secrets.token_hex(24))
            print(f"Made a password for {server}.")
    # A file keeps the password off Redis's command line, which every user of the host can see.
    _write(folder / "redis.conf", f'requirepass "{read(folder, "redis")}"\n')


def read(folder: Path, server: str) -> str:
    return (folder / server).read_text().strip()


def _write(path: Path, text: str) -> None:
    # PostgreSQL keeps the first password that it sees, so a crash must not leave part of one.
    draft = path.with_suffix(".new")
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    # The servers run as other users. Only the containers that mount the volume can reach it.
    draft.chmod(0o644)
    draft.rename(path)


if __name__ == "__main__":
    generate(FOLDER)
