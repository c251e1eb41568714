"""Names of repositories, which callers give as a name, as owner/name or as a URL."""

import re


def repo_name(given: str) -> str:
    """`owner/name`, or `name` when no owner is given. Never a host or credentials."""
    path = re.sub(r"^(\w+://[^/]*|[^/@:]*@[^/:]*:)", "", given.strip().replace("\\", "/"))
    segments = [segment for segment in path.lower().split("/") if segment]
    local = given.strip().startswith(("/", ".", "~", "file:"))
    return "/".join(segments[-1 if local else -2 :]).removesuffix(".git")


def same_repo(one: str, other: str) -> bool:
    shorter, longer = sorted((repo_name(one), repo_name(other)), key=len)
    return longer == shorter or longer.endswith(f"/{shorter}")
