"""An embedding call can vanish while the embedder's heartbeat says that all is well."""

from concurrent.futures import ThreadPoolExecutor

from redis import Redis

from wikifact.embedding import CALLS, Call, Embedder, Reply
from wikifact.heartbeat import Heartbeat


def test_a_call_that_was_lost_with_redis_or_an_embedder_is_sent_again(backing):
    with Redis.from_url(backing.redis_url, db=2) as redis, ThreadPoolExecutor() as pool:
        heartbeat = Heartbeat(redis, "embedder")
        with heartbeat.beating():
            heartbeat.report(ok=True, detail="model")
            vectors = pool.submit(Embedder(redis).documents, ["text"])
            entries = []
            while len(entries) < 2 and not vectors.done():
                entries += (redis.blpop([CALLS["document"]], timeout=1) or [])[1:]
            call = Call.model_validate_json(entries[1])
            redis.rpush(call.reply_to, Reply(model="model", values=[[1]]).model_dump_json())
            assert vectors.result()[0].values == [1]
