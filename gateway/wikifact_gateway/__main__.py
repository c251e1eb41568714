import uvicorn

from wikifact import service
from wikifact.settings import Settings
from wikifact.usecases import UseCases
from wikifact_gateway.app import create_app


def main(settings: Settings) -> None:
    with service.open_database(settings, max_connections=16) as database:
        uvicorn.run(
            create_app(UseCases(database, service.open_redis(settings))),
            host="127.0.0.1",
            port=settings.port,
            log_config=None,
            # A search's URL holds its query before masking.
            access_log=False,
            timeout_graceful_shutdown=2,
        )


if __name__ == "__main__":
    service.run(main)
