"""The image's entry point: runs a command with the settings that a Compose file cannot spell."""

import os
import sys
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote

from wikifact_infra import passwords

_URLS = {
    "postgres": ("WIKIFACT_DATABASE_URL", "postgresql://wikifact:{}@postgres/wikifact"),
    "redis": ("WIKIFACT_REDIS_URL", "redis://:{}@redis"),
}


def environment(given: Mapping[str, str], folder: Path = passwords.FOLDER) -> dict[str, str]:
    variables = dict(given)
    for server, (name, url) in _URLS.items():
        if not given.get(name) and (folder / server).exists():
            variables[name] = url.format(quote(passwords.read(folder, server), safe=""))
    # Worked out from the address that the ports are published on, so that the two cannot disagree.
    # A name in WIKIFACT_ALLOWED_HOSTS means that a proxy brings other machines to loopback.
    private = _is_loopback(given.get("WIKIFACT_PUBLISH_ON", ""))
    proxied = bool(given.get("WIKIFACT_ALLOWED_HOSTS", "").strip())
    variables["WIKIFACT_PUBLISHED_ON_LOOPBACK"] = str(private and not proxied).lower()
    return variables


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address.strip("[]")).is_loopback
    except ValueError:
        return False


def main(command: list[str]) -> None:
    if not command:
        sys.exit("Name a command to run, such as `wikifact --help`.")
    try:
        os.execvpe(command[0], command, environment(os.environ))
    except OSError as error:
        sys.exit(f"Could not run {command[0]}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
