"""Reads what a checkout is recognised by: its remotes, however they are spelt, and its roots."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from wikifact.domain import limits
from wikifact.domain.repos import MOST_MARKS, Marks, as_wiki_name, is_web_address, repo_name
from wikifact_cli.checkout.git import Checkout

_SETTINGS = r"^(remote\..*\.url|url\..*\.insteadof|core\.sshcommand|wikifact\.wiki)$"
_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(?:.*@)?(\[[^\]]*\]|[^/:]*)(?::\d*)?(.*)", re.I | re.S)
# One letter before the colon is a Windows drive.
_SCP = re.compile(r"(?:[^/]*@)?(\[[^\]]*\]|[^/\\:@]{2,}):(.*)", re.S)
_AZURE_MARKERS = ("_git", "_ssh", "_optimized", "_full", "defaultcollection")
# Of local remotes that have local remotes, and of ssh's files that include files.
_DEPTH = 5
# An agent program ends a hook after ten seconds.
_ROOTS_SECONDS = 5


class Address(NamedTuple):
    """In lower case, with no user, password or port. A local one has the machine for its host."""

    host: str
    path: tuple[str, ...]
    local: bool = False

    @classmethod
    def of_folder(cls, folder: Path) -> "Address":
        return cls(_machine(), Path(os.path.realpath(folder)).parts, local=True)

    @property
    def name(self) -> str:
        return _label("/".join(self.path[-1 if self.local else -2 :]).lower().removesuffix(".git"))

    @property
    def digest(self) -> str:
        return digest(self.host, *self.path)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


class Config:
    """One git process reads all that a checkout's wiki depends on."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.listed = checkout.ask("config", "--null", "--get-regexp", _SETTINGS) or ""
        self._settings = [entry.partition("\n")[::2] for entry in self.listed.split("\0")]
        self.git_dir = checkout.root / ".git"
        if not self.git_dir.is_dir():
            shared = checkout.ask("rev-parse", "--git-common-dir") or "."
            self.git_dir = Path(os.path.realpath(checkout.root / shared))
        # What its worktrees share.
        self.folder = self.git_dir.parent if self.git_dir.name == ".git" else self.git_dir
        self.shallow = (self.git_dir / "shallow").exists()

    def get(self, key: str) -> str:
        return dict(self._settings).get(key, "")

    def roots(self) -> list[str] | None:
        """None if they cannot be known. First parents leave out a library that was merged in."""
        walk = ("rev-list", "--first-parent", "--max-parents=0", "--ignore-missing")
        command = self.checkout.command(*walk, "HEAD", "--branches", "--")
        if not self.shallow:
            with suppress(subprocess.TimeoutExpired):
                done = subprocess.run(command, capture_output=True, timeout=_ROOTS_SECONDS)
                return done.stdout.decode().split()[-MOST_MARKS:]
        return None

    def remotes(self, depth: int = _DEPTH) -> dict[str, list[Address]]:
        """The origin first. A remote with another name may be a template, a library or a host."""
        urls: dict[str, str] = {}
        for key, url in self._settings:
            if key.startswith("remote.") and url:
                urls.setdefault(key.removeprefix("remote.").removesuffix(".url"), url)
        order = sorted(urls, key=lambda remote: (remote != "origin", remote != "upstream"))
        found = {remote: self._addresses(urls[remote], depth) for remote in order}
        bare = {remote: found[remote][0].name.rpartition("/")[2] for remote in order}
        ours = [bare[remote] for remote in ("origin", "upstream") if remote in bare]
        if not ours and len(set(bare.values())) == 1:
            return found
        ours = ours or [Address.of_folder(self.folder).name]
        return {remote: found[remote] for remote in order if bare[remote] in ours}

    def plain_name(self) -> str:
        """From the origin as it is written. Stored evidence and wikis may carry this name."""
        if origin := self.get("remote.origin.url"):
            url = _URL.match(origin)
            if url and url[1] != "file":
                origin = f"https://host/{re.split('[?#]', url[3])[0]}"
            elif origin.startswith("."):
                origin = str(self.folder / origin)
            return _label(repo_name(re.sub(r"^[^/]*@", "git@", origin)))
        named = self.folder if self.git_dir.name == ".git" else self.checkout.root
        return Address.of_folder(named).name

    def _addresses(self, written: str, depth: int) -> list[Address]:
        url = re.sub(r"^\w+::", "", self._expanded(written))
        # In Azure's older SSH addresses, only the user names the organisation.
        url = re.sub(r"^ssh://([\w-]+)@vs-ssh(?=\.visualstudio\.com)", r"ssh://\1", url)
        if url.lower().startswith("file://"):
            return self._at_path(unquote(re.sub(r"^[^/]*//(localhost)?", "", url)), depth)
        if found := _URL.fullmatch(url):
            scheme, host, path = found[1].lower(), found[2], re.split("[?#]", found[3])[0]
        elif found := _SCP.fullmatch(url):
            scheme, host, path = "ssh", found[1], found[2]
        else:
            return self._at_path(url, depth)
        hosts = [host := host.lower()]
        if "ssh" in scheme and (real := _ssh_host(host, self._ssh_files())):
            # A host's public name may stand for its inner one, and teammates use the first.
            hosts = [real, host] if "." in host else [real]
        elif scheme.startswith("http"):
            # Bitbucket Server's prefix, which its SSH addresses lack.
            path = re.sub(r"^/scm(?=/[^/]+/[^/]+/?$)", "", path)
        return [_on_host(host, unquote(path)) for host in hosts]

    def _expanded(self, url: str) -> str:
        """As git does it: the longest `insteadOf` wins."""
        rules = [
            (len(short), key.removeprefix("url.").removesuffix(".insteadof"))
            for key, short in self._settings
            if key.startswith("url.") and url.startswith(short)
        ]
        length, base = max(rules, key=lambda rule: rule[0], default=(0, ""))
        return base + url[length:]

    def _at_path(self, written: str, depth: int) -> list[Address]:
        path = self.folder / os.path.expanduser(written)  # noqa: PTH111
        path = path.parent if path.name == ".git" else path
        for folder in (path, Path(f"{path}.git")):
            if depth and any(map(os.path.exists, (folder / ".git", folder / "HEAD"))):
                there = Config(Checkout(folder))
                further = [one for each in there.remotes(depth - 1).values() for one in each]
                hosted = [address for address in further if not address.local]
                return hosted or [*further, Address.of_folder(there.folder)]
        return [Address.of_folder(path)]

    def _ssh_files(self) -> list[Path]:
        command = os.environ.get("GIT_SSH_COMMAND") or self.get("core.sshcommand")
        if named := re.search(r"""\s-F\s*("[^"]+"|'[^']+'|\S+)""", command):
            return [Path(os.path.expandvars(named[1].strip("\"'")))]
        return [Path("~/.ssh/config"), Path("/etc/ssh/ssh_config")]


def _on_host(host: str, path: str) -> Address:
    # Hosts have such twins for SSH over port 443.
    host = re.sub(r"^(www|ssh|altssh)\.(?=.*\.)", "", host.strip("[]").rstrip("."))
    parts = [part for part in path.lower().rstrip("/").removesuffix(".git").split("/") if part]
    parts = parts[1:] if parts[:1] == ["~"] else parts
    azure = host == "dev.azure.com" or host.endswith(".visualstudio.com")
    if azure and parts[:1] == ["v3"]:
        parts = parts[1:]
    elif azure and host != "dev.azure.com":
        parts = [host.partition(".")[0], *parts]
    if azure or "_git" in parts:
        parts = [part for part in parts if part not in _AZURE_MARKERS or not (azure or "_" in part)]
    if azure and len(parts) == 2:
        # A repository that has its project's name may leave the project out.
        parts.append(parts[1])
    return Address("dev.azure.com" if azure else host, tuple(parts or [host]))


def _ssh_host(alias: str, files: Iterable[Path]) -> str | None:
    """Not by `ssh -G`, which runs the commands of `Match exec` and may look names up."""
    for file in files:
        for name in _host_names(alias, file, _DEPTH):
            return name.lower().replace("%h", alias)
    return None


def _host_names(alias: str, file: Path, depth: int) -> Iterator[str]:
    from glob import glob

    try:
        lines = file.expanduser().read_text("utf-8", "replace").splitlines()
    except (OSError, RuntimeError):
        return
    applies = True
    for line in lines:
        words = [word.strip('"') for word in re.findall(r'"[^"]*"|[^\s=]+', line.split("#")[0])]
        match [word.lower() for word in words]:
            case ["host", *patterns]:
                applies = _matches(alias, patterns)
            case ["match", "host" | "originalhost", patterns]:
                applies = _matches(alias, patterns.split(","))
            case ["match", *criteria]:
                applies = criteria == ["all"]
            case ["hostname", name] if applies:
                yield name
            case ["include", *_] if applies and depth:
                base = "/etc/ssh" if file.is_relative_to("/etc/ssh") else "~/.ssh"
                for word in words[1:]:
                    pattern = Path(word if word.startswith("~") else Path(base, word)).expanduser()
                    for included in sorted(glob(str(pattern))):  # noqa: PTH207
                        yield from _host_names(alias, Path(included), depth - 1)


def _matches(host: str, patterns: list[str]) -> bool:
    hits = [pattern for pattern in patterns if fnmatchcase(host, pattern.removeprefix("!"))]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)


def _machine() -> str:
    with suppress(OSError):
        if machine := Path("/etc/machine-id").read_text().strip():
            return machine
    from socket import gethostname

    return gethostname()


def _label(name: str) -> str:
    return "".join(filter(str.isprintable, name))[-limits.LABEL_CHARS :].strip() or "default"


class Description(NamedTuple):
    marks: Marks
    # Names for a new wiki, each more particular than the one before.
    proposed: list[str]
    plain_name: str
    # Only on a public host whose links are known.
    web: str | None


def describe(folder: Path, config: Config | None, roots: list[str]) -> Description:
    place = Address.of_folder(config.folder if config else folder)
    remotes = config.remotes() if config else {}
    addresses = list(dict.fromkeys(one for each in remotes.values() for one in each))[:MOST_MARKS]
    # A fork that is seen first names the wiki as its upstream would.
    best = (remotes.get("upstream") or addresses or [place])[0]
    plain = config.plain_name() if config else place.name
    names = [best.name, *(address.name for address in addresses), plain]
    marks = Marks(
        [address.digest for address in addresses],
        place.digest,
        roots,
        list(dict.fromkeys(names))[:MOST_MARKS],
    )
    longer = ["/".join(best.path[-2:]).removesuffix(".git") if best.local else "/".join(best.path)]
    longer += [] if best.local else ["/".join((best.host, *best.path))]
    own = digest(best.digest, *(roots[-1:] if best.local else ()))[:8]
    proposed = map(as_wiki_name, (best.name, *longer, f"{best.name}-{own}"))
    web = "/".join((best.host, *best.path))
    is_linked = not best.local and len(web) <= limits.LABEL_CHARS and is_web_address(web)
    return Description(marks, list(dict.fromkeys(proposed)), plain, web if is_linked else None)
