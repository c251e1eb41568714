"""Compose's `demo` service: gives a new installation the demo wiki, and plays the demo once."""

import os
import signal
import socket
import sys
import time
from contextlib import suppress

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from wikifact import owner_token, service
from wikifact.client import Client
from wikifact.context import Context
from wikifact.domain.access import OWNER
from wikifact.domain.inputs import Import
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact.store import wikis
from wikifact.usecases import facts
from wikifact_cli import demo

# The demo wiki keeps its stale fact, for the user's own agent to correct.
COPY = f"{demo.WIKI}-first-start"
_POLL_SECONDS = 2


class DemoSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WIKIFACT_", env_ignore_empty=True)

    demo: bool = Field(
        True, description="Whether Compose's first start plays the demo, and leaves its wiki."
    )


def seed_once(context: Context) -> bool:
    with context.database.connect() as db:
        is_new = wikis.never_had_one(db)
    if is_new:
        facts.import_facts(context, demo.WIKI, Import(facts=demo.demo_facts()))
    return is_new


def play_on_a_copy(client: Client) -> None:
    try:
        demo.play(client, reset=False, wiki=COPY)
    finally:
        client.delete(COPY)
    print(f"\nThat was a copy. The wiki {demo.WIKI} still has the stale fact, for your agent.")


def _when_ready(settings: Settings) -> Settings:
    """The owner's settings for the gateway's container, once the models are there."""
    while True:
        with suppress(Unavailable, socket.gaierror):
            # The gateway answers to its address, but to no name that it was not given.
            url = f"http://{socket.gethostbyname('gateway')}:{settings.port}"
            owners = Settings(url=url, token=owner_token.token(settings.home))
            with Client(owners) as client:
                if owners.token and client.health().ok:
                    return owners
        time.sleep(_POLL_SECONDS)


def main(settings: Settings) -> None:
    if not DemoSettings().demo:
        return
    with service.open_database(settings, 1) as database, service.open_redis(settings) as redis:
        if not seed_once(Context(database, redis, settings).acting_as(OWNER)):
            return
    print("The demo plays here once the models are downloaded.")
    with Client(_when_ready(settings)) as client:
        play_on_a_copy(client)


if __name__ == "__main__":
    # So that a stop in the middle deletes the copy.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    service.run(main)
    # `docker compose up --wait` takes a service that has ended for one that failed.
    os.execvp("sleep", ["sleep", "infinity"])
