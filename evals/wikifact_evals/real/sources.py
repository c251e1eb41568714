"""Other people's code, which the cases name by reference and the project never holds."""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wikifact.domain.evidence import Evidence
from wikifact.errors import InvalidInput, Unavailable
from wikifact.settings import Settings
from wikifact_evals.scratch import git

# These become arguments of pip and git, and names of folders.
_NAME = r"[A-Za-z0-9][A-Za-z0-9._+-]*"
Name = Annotated[str, Field(pattern=f"^{_NAME}$")]


@dataclass(frozen=True)
class Release:
    """A package's wheel at a version, or an `owner/name` repository at a commit."""

    name: str
    version: str

    @property
    def is_repository(self) -> bool:
        return "/" in self.name


class Reference(BaseModel):
    """Lines `start` to `end` of a file, counted from 1."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    package: Name | None = None
    version: Name | None = None
    repository: str | None = Field(None, pattern=f"^{_NAME}/{_NAME}$")
    commit: str | None = Field(None, pattern="^[0-9a-f]{40}$")
    path: str
    start: int = Field(ge=1)
    end: int = Field(ge=1)

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        given = [bool(part) for part in (self.package, self.version, self.repository, self.commit)]
        if given not in ([True, True, False, False], [False, False, True, True]):
            raise ValueError("give either package and version, or repository and commit")
        if self.end < self.start:
            raise ValueError("end must not come before start")
        return self

    @property
    def release(self) -> Release:
        return Release(self.package or self.repository or "", self.version or self.commit or "")

    @property
    def ref(self) -> str:
        """As `wikifact submit --ref` takes it."""
        return f"{self.path}:{self.start}" + (f"-{self.end}" if self.end > self.start else "")


@dataclass
class Sources:
    """Fetches each release once, into the cache."""

    cache: Path = field(default_factory=lambda: Settings().cache)
    # A folder of clones, each at `owner/name` or `name`, that spares cloning from GitHub.
    repos: Path | None = None
    _archives: dict[Release, zipfile.ZipFile] = field(default_factory=dict, init=False)

    def file_text(self, reference: Reference) -> str:
        release = reference.release
        try:
            return self.archive(release).read(reference.path).decode()
        except KeyError:
            raise InvalidInput(f"{release.name} {release.version} lacks {reference.path}") from None

    def quote(self, reference: Reference) -> str:
        lines = self.file_text(reference).split("\n")
        if reference.end > len(lines):
            raise InvalidInput(f"{reference.ref} is past the end of the file")
        return "\n".join(lines[reference.start - 1 : reference.end])

    def evidence(self, reference: Reference) -> Evidence:
        """As a caller without a checkout sends it."""
        ref = f"{reference.path}:{reference.start}"
        return Evidence(kind="file", ref=ref, text=self.quote(reference))

    def unpack(self, release: Release, folder: Path) -> None:
        self.archive(release).extractall(folder)

    def add(self, release: Release, files: Mapping[str, str]) -> None:
        """Makes up a release from the texts of its files."""
        self._archives[release] = archive = zipfile.ZipFile(io.BytesIO(), "w")
        for path, text in files.items():
            archive.writestr(path, text)

    def archive(self, release: Release) -> zipfile.ZipFile:
        """Raises Unavailable where the release cannot be fetched."""
        if release not in self._archives:
            packed = self._commit(release) if release.is_repository else self._wheel(release)
            self._archives[release] = zipfile.ZipFile(io.BytesIO(packed))
        return self._archives[release]

    def _wheel(self, release: Release) -> bytes:
        folder = self.cache / "wheels" / f"{release.name}-{release.version}"
        if not folder.exists():
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--ignore-requires-python"]
            # Wheels only: building a source distribution would run its code.
            wanted = ["--no-deps", "--only-binary", ":all:", f"{release.name}=={release.version}"]
            _fetch(release, [*pip, *wanted, "--dest"], folder)
        return next(folder.glob("*.whl")).read_bytes()

    def _commit(self, release: Release) -> bytes:
        clone = str(self.clone(release))
        return _run(release, ["git", "-C", clone, "archive", "--format=zip", release.version])

    def clone(self, release: Release) -> Path:
        """Of the release's repository. It is only to be read."""
        names = (release.name, release.name.partition("/")[2])
        given = [self.repos / name for name in names] if self.repos else []
        cached = self.cache / "repositories" / release.name
        clone = next((folder for folder in given if folder.is_dir()), cached)
        if not clone.exists():
            url = f"https://github.com/{release.name}.git"
            _fetch(release, ["git", "clone", "--quiet", "--bare", url], clone)
        return clone


def _fetch(release: Release, command: list[str], folder: Path) -> None:
    """Gives the command a folder to fill, which appears in the cache whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        fetched = Path(scratch, "fetched")
        _run(release, [*command, str(fetched)])
        if not folder.exists():
            fetched.rename(folder)


def _run(release: Release, command: list[str]) -> bytes:
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unavailable(f"{release.name} {release.version} could not be fetched: {cause}")
    return done.stdout


def commit_release(folder: Path, release: Release, sources: Sources) -> None:
    """Leaves the folder holding this release and nothing else."""
    if not folder.exists():
        folder.mkdir(parents=True)
        git(folder, "init", "--initial-branch=main")
    git(folder, "rm", "-r", "--ignore-unmatch", ".")
    sources.unpack(release, folder)
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--allow-empty", "--message", f"Release {release.version}")
