"""Installs conda-forge packages into a folder: `python conda_forge.py PREFIX CACHE SPEC...`.

py-rattler can abort the interpreter at exit, so this is a program of its own. It imports nothing
of WikiFact, because `./run` calls it before WikiFact is installed.

The cache keeps the unpacked packages, to which the folder's files are hard links, so an install
that was cut off fetches only those that it lacks. Of the index it keeps only the list of packages.
"""

import argparse
import asyncio
import fcntl
import hashlib
import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import rattler

# After this, a new install looks for newer builds.
LIST_SECONDS = 7 * 24 * 3600


def list_file(cache: Path, specs: list[str]) -> Path:
    """Named by the machine's traits too, since unlike machines may share a cache."""
    traits = sorted(str(one.into_generic()) for one in rattler.VirtualPackage.detect())
    key = repr((specs, str(rattler.Subdir.current()), traits))
    return cache / "lists" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.lock"


async def packages_for(specs: list[str], cache: Path, bars: bool) -> list[rattler.RepoDataRecord]:
    listed = list_file(cache, specs)
    if listed.exists() and time.time() - listed.stat().st_mtime < LIST_SECONDS:
        with suppress(Exception):  # A damaged list is made again.
            return read_list(listed)
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index", show_progress=bars),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    write_list(records, listed)
    shutil.rmtree(cache / "index", ignore_errors=True)
    return records


def read_list(file: Path) -> list[rattler.RepoDataRecord]:
    environment = rattler.LockFile.from_path(file).default_environment()
    assert environment is not None
    [records] = environment.conda_repodata_records().values()
    return records


def write_list(records: list[rattler.RepoDataRecord], file: Path) -> None:
    platform = rattler.LockPlatform(str(rattler.Subdir.current()))
    lock = rattler.LockFile([platform])
    lock.set_channels("default", [rattler.LockChannel(str(records[0].channel))])
    for record in records:
        lock.add_conda_package("default", platform, record)
    file.parent.mkdir(exist_ok=True)
    lock.to_path(file.with_suffix(".new"))
    file.with_suffix(".new").replace(file)


class Reporter(rattler.InstallerReporter):
    """Keeps one line in a file, as "step: how far"."""

    def __init__(self, file: Path, records: list[rattler.RepoDataRecord]) -> None:
        self._file, self._line = file, ""
        self._sizes = {record.name.normalized: record.size or 0 for record in records}
        self._names: dict[int, str] = {}
        self._fetched: dict[int, int] = {}
        self._linked = 0

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        self._names[operation] = package_name
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._fetched[download_idx] = progress
        done, whole = sum(self._fetched.copy().values()), max(sum(self._sizes.values()), 1)
        self._write(f"downloading from conda-forge: {100 * done // whole}% of {whole / 1e6:.0f} MB")

    def on_populate_cache_complete(self, cache_entry: int) -> None:
        self._fetched[cache_entry] = self._sizes[self._names[cache_entry]]

    def on_link_complete(self, index: int) -> None:
        self._linked += 1
        if sum(self._fetched.copy().values()) >= sum(self._sizes.values()):
            self._write(f"installing: {self._linked} of {len(self._sizes)} packages")

    def _write(self, line: str) -> None:
        if line != self._line:
            self._line = line
            with suppress(OSError):
                self._file.write_text(line)


async def install(prefix: Path, cache: Path, specs: list[str], progress: Path | None) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # What a killed install had half unpacked.
        for abandoned in (cache / "packages").glob(".*/"):
            shutil.rmtree(abandoned, ignore_errors=True)
        records = await packages_for(specs, cache, bars=not progress)
        if not progress:
            megabytes = sum(record.size or 0 for record in records) // 10**6
            print(f"{len(records)} packages, {megabytes} MB unless cached.", file=sys.stderr)
        # The protocol's other methods do nothing, which mypy takes for abstract.
        reporter = Reporter(progress, records) if progress else None  # type: ignore[abstract]
        await rattler.install(
            records,
            prefix,
            cache_dir=cache / "packages",
            execute_link_scripts=False,
            reporter=reporter,
        )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("prefix", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("specs", nargs="+")
    parser.add_argument("--progress", type=Path, help="a file to keep it in, in place of bars")
    try:
        asyncio.run(install(**vars(parser.parse_args())))
    except Exception as error:  # rattler's errors have no common base.
        print(" ".join(str(error).split()), flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
