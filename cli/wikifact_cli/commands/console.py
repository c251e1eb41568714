"""`wikifact console`."""

from wikifact.client import Client
from wikifact_cli.options import Json, show


def console(as_json: Json = False) -> None:
    """Print a link that signs in to the console. It works once, within ten minutes."""
    with Client() as client:
        show(client.console_link(), as_json, lambda link: link.url)
