"""The image's entry point: runs a command with the settings that a Compose file cannot spell."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from wikifact_infra import passwords

_URLS = {
    "postgres": ("WIKIFACT_DATABASE_URL", "postgresql://wikifact:{}@postgres/wikifact"),
    "redis": ("WIKIFACT_REDIS_URL", "redis://:{}@redis"),
}


def environment(given: Mapping[str, str], folder: Path = passwords.FOLDER) -> dict[str, str]:
    variables = {**given, "WIKIFACT_IN_CONTAINER": "true"}
    for server, (name, url) in _URLS.items():
        if not given.get(name) and (folder / server).exists():
            variables[name] = url.format(quote(passwords.read(folder, server), safe=""))
    return variables


def main(command: list[str]) -> None:
    if not command:
        sys.exit("Name a command to run, such as `wikifact --help`.")
    try:
        os.execvpe(command[0], command, environment(os.environ))
    except OSError as error:
        sys.exit(f"Could not run {command[0]}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
