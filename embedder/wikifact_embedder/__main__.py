import signal
import threading

from wikifact import service
from wikifact.heartbeat import Heartbeat
from wikifact.settings import Settings
from wikifact_embedder.server import Server


def main(settings: Settings) -> None:
    redis = service.open_redis(settings)
    heartbeat = Heartbeat(redis, "embedder")
    with heartbeat.beating():
        # Imported here, so that the heartbeat says "starting" during the seconds that it takes.
        from wikifact_embedder.models import Models

        models = Models(settings)
        stopped = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stopped.set())
        heartbeat.report(ok=True, detail=models.name)
        Server(redis, models.name, models.run).serve(stopped)


if __name__ == "__main__":
    service.run(main)
