"""A document's front matter, and the files that its rules are about."""

import re
from pathlib import PurePosixPath

_FRONT = re.compile(
    r"(---|\+\+\+)[ \t]*\n((?![ \t]*\n[^\n:=]*\n).*?\n)??(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_FIELD = re.compile(r"^([\w-]+)[ \t]*[:=](.*(?:\n(?:[ \t\]#-].*|$))*)", re.MULTILINE)
# A comma inside braces or a class of characters belongs to its glob: *.{ts,tsx}.
_GLOB = re.compile(r"(?:\{[^{}]*\}|\[[^\[\]]*\]|[^,\n])+")
_NESTED = ("agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md")
_TOOL_FOLDERS = (".claude", ".cursor", ".github", ".windsurf", ".clinerules", ".codex", ".gemini")


def split(text: str) -> tuple[dict[str, str], int]:
    """The raw value of each lower-case key, and the number of lines that they take.

    No YAML parser is used: Cursor writes `globs: *.ts,*.tsx`, which is not YAML.
    """
    found = _FRONT.match(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    fields = {
        key.lower(): value.strip() for key, value in _FIELD.findall((found and found[2]) or "")
    }
    return fields, found[0].count("\n") + 1 if found and (fields or not found[2]) else 0


def scope(name: str, text: str) -> list[str]:
    """Globs, from the repository's root, of the files that it is about. Empty for all files."""
    path, fields = PurePosixPath(name), split(text)[0]
    folders = path.parts[:-1]
    tool = next((at for at, folder in enumerate(folders) if folder in _TOOL_FOLDERS), None)
    nested = tool is not None or path.name.lower() in _NESTED
    # The folder of an absolute name says nothing of the repository.
    base = "" if path.is_absolute() or not nested else "/".join(folders[:tool])
    base = re.sub(r"[*?\[{]", r"[\g<0>]", base)
    globs = [glob for key in ("globs", "applyto", "paths") for glob in _globs(fields.get(key, ""))]
    always = fields.get("alwaysapply", "").partition("#")[0].strip("\"' ").lower() == "true"
    if always or not globs or {"**", "**/*", "*"} & set(globs):
        return [f"{base}/**"] if base else []
    globs = [f"**/{glob}" if base and "/" not in glob else glob for glob in globs]
    rooted = (g if not base or g.startswith(f"{base}/") else f"{base}/{g}" for g in globs)
    return list(dict.fromkeys(rooted))


def _globs(value: str) -> list[str]:
    value = re.sub(r"(?m)(?:^|\s)#.*|^\s*- |\A[|>][-+]?$", "", value).strip()
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    found = (glob.strip("\"' \t").removeprefix("./").lstrip("/") for glob in _GLOB.findall(value))
    return [g + "**" if g.endswith("/") else g for g in found if g not in ("", "null", "~")]
