import uvicorn

from wikifact import service
from wikifact.access import tokens
from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact.usecases import UseCases
from wikifact_gateway.app import create_app


def main(settings: Settings) -> None:
    with service.open_database(settings, max_connections=16) as database:
        with database.connect() as db:
            if settings.exposed and not tokens.exist(db):
                raise InvalidInput(
                    "WIKIFACT_HOST or WIKIFACT_ALLOWED_HOSTS lets other machines in, and there are"
                    " no tokens; first run `wikifact token create NAME --role admin`"
                )
        uvicorn.run(
            create_app(UseCases(database, service.open_redis(settings), settings)),
            host=str(settings.host),
            port=settings.port,
            log_config=None,
            # A search's URL holds its query before masking.
            access_log=False,
            timeout_graceful_shutdown=2,
        )


if __name__ == "__main__":
    service.run(main)
