"""The home's own copies of PostgreSQL, pgvector and Redis."""

import fcntl
import platform
import shutil
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_infra.display import Display

# A data folder belongs to one major version of PostgreSQL.
SPECS = ("postgresql 18.*", "pgvector >=0.8", "redis-server >=7")
USE_YOUR_OWN = (
    "set WIKIFACT_DATABASE_URL to a PostgreSQL with pgvector 0.8+ and WIKIFACT_REDIS_URL to a Redis"
)
# Roughly, as on Linux. They are needed before the index has been asked.
DOWNLOAD_BYTES, UNPACKED_BYTES = 55 * 10**6, 220 * 10**6
_FIRST_STEP = "choosing the packages from conda-forge"


def installed_programs(settings: Settings) -> Path:
    """Return the folder of executables, installing them first if need be."""
    with (settings.home / "run" / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_installed(settings):
            _install(settings, lock)
            (_prefix(settings) / "installed").write_text(_receipt(settings))
    return _prefix(settings) / "bin"


def is_installed(settings: Settings) -> bool:
    receipt = _prefix(settings) / "installed"
    return receipt.exists() and receipt.read_text() == _receipt(settings)


def is_cached(settings: Settings) -> bool:
    """Whether another home has brought the packages."""
    packages = settings.cache / "conda" / "packages"
    return all(any(packages.glob(f"{spec.split()[0]}-*/")) for spec in SPECS)


def progress_file(home: Path) -> Path:
    """Says how far the install is, while one runs."""
    return home / "run" / "installing"


def _prefix(settings: Settings) -> Path:
    return settings.home / "conda-programs"


def _receipt(settings: Settings) -> str:
    # Conda writes the prefix into the files that it installs, so a moved home installs again.
    return "\n".join([str(_prefix(settings).resolve()), *SPECS])


def _install(settings: Settings, lock: IO[str]) -> None:
    if platform.system() == "Linux" and platform.libc_ver()[0] != "glibc":
        raise Unavailable(
            f"conda-forge's PostgreSQL and Redis need a Linux with glibc; {USE_YOUR_OWN}."
        )
    prefix, cache = _prefix(settings), settings.cache / "conda"
    shutil.rmtree(prefix, ignore_errors=True)
    installer, progress = Path(__file__).with_name("conda_forge.py"), progress_file(settings.home)
    progress.write_text(_FIRST_STEP)
    with subprocess.Popen(
        [sys.executable, "-P", installer, "--progress", progress, prefix.resolve(), cache, *SPECS],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        # If this process is killed, the next start waits for the installer that outlived it.
        pass_fds=[lock.fileno()],
    ) as child:
        try:
            output = _follow(child, progress)
        finally:
            child.kill()
            progress.unlink(missing_ok=True)
    if child.returncode != 0:
        cause = output.strip()[:400] or f"the installer ended with code {child.returncode}"
        raise Unavailable(
            f"Could not install PostgreSQL and Redis from conda-forge for {platform.system()} "
            f"{platform.machine()} ({cause}). Check the network, HTTPS_PROXY and free disk space "
            f"and try again, or {USE_YOUR_OWN}."
        )


def _follow(installer: subprocess.Popen[str], progress: Path) -> str:
    with closing(Display()) as display:
        while True:
            # It is empty for a moment as it is rewritten.
            if line := progress.read_text():
                display.show({"postgres": line})
            with suppress(subprocess.TimeoutExpired):
                return installer.communicate(timeout=0.25)[0]
