"""Prints the configuration that connects an agent program to the wiki."""

import shlex


def one_liners(url: str) -> str:
    """The commands that give Claude Code and Codex the tools of the gateway at `url`."""
    endpoint = shlex.quote(f"{url.rstrip('/')}/mcp")
    return (
        f"claude mcp add --scope user --transport http wikifact {endpoint}\n"
        f"codex mcp add wikifact --url {endpoint}"
    )
