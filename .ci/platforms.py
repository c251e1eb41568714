"""Checks that every dependency resolves on each platform, with nothing compiled: `./run platforms`.

A mirror of conda-forge may lack a platform's packages. That is shown as "not offered", and fails
only with --strict.
"""

import asyncio
import os
import runpy
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import rattler
from packaging.specifiers import SpecifierSet
from rattler.exceptions import SolverError
from rattler.package import BuildString

from wikifact_infra.programs import SPECS

ROOT = Path(__file__).parents[1]
RUN = runpy.run_path(str(ROOT / "run"))
OLDEST_MAC, OLDEST_GLIBC = f"{RUN['OLDEST_MACOS']}.0", "2.28"
# conda-forge's name for each, and uv's.
PLATFORMS = {
    "linux-64": "x86_64-manylinux_2_28",
    "linux-aarch64": "aarch64-manylinux_2_28",
    "osx-arm64": "aarch64-apple-darwin",
    "osx-64": "x86_64-apple-darwin",
}
# The docs and `./run` say that it cannot work, so it is a fault if it resolves.
UNSUPPORTED = "osx-64"


def wheels(platform: str, python: str, *options: str) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", *options]
    command += ["--quiet", "--only-binary", ":all:", "--python", sys.executable]
    command += ["--python-platform", PLATFORMS[platform], "--python-version", python]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MAC}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    what = f"{platform:14} Python {python}, {'pinned, with dev' if options else 'newest'}"
    if platform == UNSUPPORTED and "No solution found" in done.stderr:
        print(f"{what}: no wheels, as documented")
        return True
    print(f"{what}: {done.stderr.strip() if done.returncode else 'ok'}")
    return not done.returncode and platform != UNSUPPORTED


async def conda(gateway: rattler.Gateway, platform: str, specs: list[str]) -> bool:
    system = (
        {"__osx": OLDEST_MAC} if "osx" in platform else {"__linux": "5", "__glibc": OLDEST_GLIBC}
    )
    virtual = [
        rattler.GenericVirtualPackage(rattler.PackageName(n), rattler.Version(v), BuildString("0"))
        for n, v in {"__unix": "0", **system}.items()
    ]
    what = f"{platform:14} conda-forge, {', '.join(specs)}"
    platforms = [rattler.Platform(name) for name in (platform, "noarch")]
    try:
        await rattler.solve(
            ["conda-forge"], specs, gateway=gateway, platforms=platforms, virtual_packages=virtual
        )
    except SolverError as error:
        absent = "No candidates were found" in str(error)
        print(f"{what}: {'not offered' if absent else error}")
        return absent and "--strict" not in sys.argv
    print(f"{what}: ok")
    return True


async def main(index: Path) -> bool:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pythons = list(SpecifierSet(project["requires-python"]).filter(f"3.{n}" for n in range(50)))
    gateway = rattler.Gateway(cache_dir=index)
    passed = []
    for platform in PLATFORMS:
        passed += [wheels(platform, python) for python in pythons]
        if platform == UNSUPPORTED:
            continue
        passed.append(wheels(platform, pythons[0], "--extra=dev", "--constraint=constraints.txt"))
        with_torch = [[*RUN["PYTHON_SPECS"], RUN["CPU_TORCH"]]] * ("linux" in platform)
        for specs in (RUN["PYTHON_SPECS"], *with_torch, SPECS):
            passed.append(await conda(gateway, platform, list(specs)))
    return all(passed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        all_passed = asyncio.run(main(Path(scratch)))
    sys.stdout.flush()
    # py-rattler can abort the interpreter at exit.
    os._exit(not all_passed)
