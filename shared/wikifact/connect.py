"""The commands that give an agent program the wiki's tools."""

import shlex

from wikifact.settings import Settings


def one_liners(settings: Settings, stdio: list[str]) -> dict[str, str]:
    """By program. `stdio` runs the server that finds the token, which a container cannot offer."""
    claude, codex = "claude mcp add --scope user", "codex mcp add wikifact"
    if not settings.in_container:
        server = shlex.join(stdio)
        return {"Claude Code": f"{claude} wikifact -- {server}", "Codex": f"{codex} -- {server}"}
    token = "export WIKIFACT_TOKEN=$(docker compose exec -T gateway wikifact token show)"
    endpoint = shlex.quote(f"{settings.gateway_url()}/mcp")
    # Claude Code expands it. If the shell did, other users could read it among the arguments.
    header = "--header 'Authorization: Bearer ${WIKIFACT_TOKEN}'"
    return {
        "Claude Code": f"{token}\n{claude} --transport http wikifact {endpoint} {header}",
        "Codex": f"{token}\n{codex} --url {endpoint} --bearer-token-env-var WIKIFACT_TOKEN",
    }
