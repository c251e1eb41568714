"""The home's own copies of PostgreSQL, pgvector and Redis."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from wikifact.errors import Unavailable
from wikifact.settings import Settings

# A data folder belongs to one major version of PostgreSQL.
SPECS = ("postgresql 18.*", "pgvector >=0.8", "redis-server >=7")
USE_YOUR_OWN = (
    "set WIKIFACT_DATABASE_URL to a PostgreSQL with pgvector 0.8+ and WIKIFACT_REDIS_URL to a Redis"
)


def installed_programs(settings: Settings) -> Path:
    """Return the folder of executables, installing them first if need be."""
    prefix = settings.home / "conda-programs"
    receipt = prefix / "installed"
    # Conda writes the prefix into the files that it installs, so a moved home installs again.
    wanted = "\n".join([str(prefix.resolve()), *SPECS])
    with FileLock(settings.home / "run" / "install.lock"):
        if not receipt.exists() or receipt.read_text() != wanted:
            _install(prefix, settings.cache / "conda")
            receipt.write_text(wanted)
    return prefix / "bin"


def _install(prefix: Path, cache: Path) -> None:
    if platform.system() == "Linux" and platform.libc_ver()[0] != "glibc":
        raise Unavailable(
            f"conda-forge's PostgreSQL and Redis need a Linux with glibc; {USE_YOUR_OWN}."
        )
    print("Installing PostgreSQL, pgvector and Redis from conda-forge.", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    installer = Path(__file__).with_name("conda_forge.py")
    result = subprocess.run(
        [sys.executable, "-P", installer, prefix.resolve(), cache, *SPECS],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )
    if result.returncode != 0:
        cause = result.stdout.strip()[:400] or f"the installer ended with code {result.returncode}"
        raise Unavailable(
            f"Could not install PostgreSQL and Redis from conda-forge for {platform.system()} "
            f"{platform.machine()} ({cause}). Check the network, HTTPS_PROXY and free disk space "
            f"and try again, or {USE_YOUR_OWN}."
        )
