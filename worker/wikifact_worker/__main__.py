from wikifact import service
from wikifact.heartbeat import Heartbeat
from wikifact.settings import Settings
from wikifact_worker import loop
from wikifact_worker.clerk import Clerk
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.settings import JudgeSettings
from wikifact_worker.ledger import StoreLedger


def main(settings: Settings) -> None:
    judge_settings = JudgeSettings()
    database = service.open_database(settings, max_connections=4)
    redis = service.open_redis(settings)
    heartbeat = Heartbeat(redis, "worker")
    with database, heartbeat.beating():
        ledger = StoreLedger(database)
        judge = build_judge(settings, judge_settings, ledger)
        clerk = Clerk(settings, database, redis, judge, ledger, judge_settings.judge != "local")
        loop.work(clerk, heartbeat)


if __name__ == "__main__":
    service.run(main)
