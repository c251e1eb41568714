"""Installs conda-forge packages into a folder: `python conda_forge.py PREFIX CACHE SPEC...`.

py-rattler can abort the interpreter at exit, so this is a program of its own. It imports nothing
of WikiFact, because `./run` calls it before WikiFact is installed.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) // 10**6
    print(f"{len(records)} packages, {megabytes} MB unless already cached.", file=sys.stderr)
    await rattler.install(records, prefix, cache_dir=cache / "packages", execute_link_scripts=False)


def main() -> None:
    prefix, cache, *specs = sys.argv[1:]
    try:
        asyncio.run(install(Path(prefix), Path(cache), specs))
    except Exception as error:  # rattler's errors have no common base.
        print(" ".join(str(error).split()), flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
