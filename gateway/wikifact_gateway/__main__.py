import gc

from wikifact import service
from wikifact.access import tokens
from wikifact.errors import InvalidInput
from wikifact.gaps import backlog
from wikifact.settings import Settings


def main(settings: Settings) -> None:
    # What start-up makes lives to the end. Searching it for garbage would slow the start, and
    # later pause a search.
    gc.disable()
    import uvicorn

    from wikifact.usecases import UseCases
    from wikifact_gateway.app import create_app

    with service.open_database(settings, max_connections=16) as database, backlog.kept(database):
        with database.connect() as db:
            if settings.exposed and not tokens.exist(db):
                raise InvalidInput(
                    "WIKIFACT_HOST or WIKIFACT_ALLOWED_HOSTS lets other machines in, and there are"
                    " no tokens; first run `wikifact token create NAME --role admin`"
                )
        app = create_app(UseCases(database, service.open_redis(settings), settings))
        gc.freeze()
        gc.enable()
        uvicorn.run(
            app,
            host=str(settings.host),
            port=settings.port,
            log_config=None,
            # A search's URL holds its query before masking.
            access_log=False,
            timeout_graceful_shutdown=2,
            ws="none",
        )


if __name__ == "__main__":
    service.run(main)
