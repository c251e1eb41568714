from contextlib import nullcontext

from wikifact import service
from wikifact.context import Context
from wikifact.domain.access import OWNER
from wikifact.heartbeat import Heartbeat
from wikifact.settings import Settings
from wikifact_worker import jobs
from wikifact_worker.costs import StoredCosts
from wikifact_worker.github_polling import polling
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.settings import JudgeSettings
from wikifact_worker.model_reader import build_reader
from wikifact_worker.prefetch import Prefetcher
from wikifact_worker.runner import RequestRunner


def main(settings: Settings) -> None:
    judge_settings = JudgeSettings()
    database = service.open_database(settings, max_connections=8)
    redis = service.open_redis(settings)
    heartbeat = Heartbeat(redis, "worker")
    with database, heartbeat.beating():
        costs = StoredCosts(database)
        judge = build_judge(settings, judge_settings, costs)
        runner = RequestRunner(
            settings, database, redis, judge, costs, judge_settings.judge != "local"
        )
        runner.patience = max(runner.patience, 5 * judge_settings.judge_timeout_seconds)
        if (calls := judge_settings.calls_at_once) > 1:
            runner.prefetcher = Prefetcher(settings, database, runner.embedder, judge, costs, calls)
        reader = runner.reader = build_reader(settings, judge_settings, database, redis)
        reading = reader.reading() if reader else nullcontext()
        with polling(Context(database, redis, settings).acting_as(OWNER)), reading:
            jobs.work(runner, heartbeat)


if __name__ == "__main__":
    service.run(main)
