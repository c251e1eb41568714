"""Gives a new installation the demo wiki. It works on the database, so it needs no token."""

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from wikifact import service
from wikifact.context import Context
from wikifact.domain.access import OWNER
from wikifact.domain.inputs import Import
from wikifact.settings import Settings
from wikifact.store import wikis
from wikifact.usecases import facts
from wikifact_cli import demo


class DemoSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WIKIFACT_", env_ignore_empty=True)

    demo: bool = Field(True, description="Whether Compose gives a new installation the demo wiki.")


def seed_once(context: Context) -> bool:
    with context.database.connect() as db:
        is_new = wikis.never_had_one(db)
    if is_new:
        facts.import_facts(context, demo.WIKI, Import(facts=demo.demo_facts()))
    return is_new


def main(settings: Settings) -> None:
    if not DemoSettings().demo:
        return
    with service.open_database(settings, 1) as database, service.open_redis(settings) as redis:
        if seed_once(Context(database, redis, settings).acting_as(OWNER)):
            print(f"Queued the facts of the wiki named {demo.WIKI}.")


if __name__ == "__main__":
    service.run(main)
