"""The gateway while Redis or Kafka is away."""

import json
import os
import select
import signal
from contextlib import ExitStack
from pathlib import Path

from api import SECRET, Api, batch, issue_token, logged_uploads, read_reply, send
from harness import free_port, wait_equal, wait_until

IDS = {"store_id": "S1", "terminal_id": "T1"}


def test_uploads_do_not_wait_for_redis(pipeline, private_redis):
    pipeline.use_redis(private_redis.url)
    pipeline.init(partitions=2)
    api = Api(pipeline.start("gateway"))
    assert api.upload(batch(1)).status == 200

    private_redis.freeze()
    with ExitStack() as stack:
        targets = ["/v1/status", "/v1/ack?store_id=S1&terminal_id=T1"] * 10
        waiting = [send(stack, api.gateway, f"GET {target}") for target in targets]
        assert api.upload(batch(2)).status == 200
        assert select.select(waiting[::2], [], [], 0)[0] == []

        # Soon a till's question is refused without joining the queue.
        def refused_at_once():
            asking = send(stack, api.gateway, f"GET {targets[1]}")
            return select.select([asking], [], [], 0.2)[0] and read_reply(asking).body["error"]

        wait_equal(refused_at_once, "Redis is not answering")
        private_redis.kill()
        assert {read_reply(connection).status for connection in waiting} == {503}

    assert api.upload(batch(3)).status == 200
    assert api.get("/readyz").status == 200
    assert api.get("/v1/ack", **IDS).body["retryable"]
    private_redis.start()
    wait_until(lambda: api.get("/v1/ack", **IDS).status == 200)
    assert len(logged_uploads(pipeline)) == 3


def test_a_gateway_that_starts_without_redis_finds_the_settings_in_kafka(pipeline, make_redis):
    pipeline.init(partitions=5)
    stores = pipeline.write(
        "stores.csv", "store_id,timezone,day_start,terminals\nS7,UTC,00:00,T9\n"
    )
    pipeline.init(amount_unit="minor", stores=stores)
    absent, emptied = f"redis://127.0.0.1:{free_port()}", make_redis().url
    for url in (absent, emptied):
        api = Api(pipeline.start("gateway", redis=url))
        assert api.upload({"terminal_id": "T9", "seq": 1, "amount": 250}).body["ok"]
    assert [(upload[2], upload[5][0][2]) for upload in logged_uploads(pipeline)] == [
        ("S7", 250)
    ] * 2

    messages = pipeline.kafka.read(pipeline.uploads_topic)
    chosen = {message.partition for message in messages if message.key == b"S7/T9"}
    assert chosen == {pipeline.produce(b"", key="S7/T9").partition}


def test_without_kafka_no_token_is_believed(pipeline):
    pipeline.init(partitions=1)
    absent = f"127.0.0.1:{free_port()}"
    gateway = pipeline.start("gateway", ready=False, secret=SECRET, brokers=absent)
    gateway.wait_for_log("tills are told to retry")
    api = Api(gateway, issue_token(pipeline, reader=True))
    assert "revoked" in api.get("/v1/status").body["error"]
    assert [api.get(path).status for path in ("/healthz", "/readyz")] == [200, 503]


def test_only_what_kafka_has_gets_a_200(private_services, make_pipeline):
    private_services.start()
    pipeline = make_pipeline(private_services)
    pipeline.init(partitions=1)
    api, leaving = (Api(role) for role in pipeline.start_all("gateway", "gateway"))
    assert [each.upload(batch(1)).status for each in (api, leaving)] == [200, 200]
    broker = private_services.pid("kafka-1")

    def upload_all(stack, gateway, seqs):
        return [send(stack, gateway, "POST /v1/uploads", json.dumps(batch(seq))) for seq in seqs]

    with ExitStack() as stack:
        os.kill(broker, signal.SIGSTOP)
        stack.callback(os.kill, broker, signal.SIGCONT)
        waiting = upload_all(stack, api.gateway, range(2, 202))
        assert api.get("/healthz").status == 200
        assert len(list(Path(f"/proc/{api.gateway.pid}/task").iterdir())) < 40
        # A gateway that is asked to stop still answers what it has taken.
        waiting += upload_all(stack, leaving.gateway, [202])
        assert leaving.get("/healthz").status == 200
        assert leaving.gateway.stop() == 0
        replies = [read_reply(connection) for connection in waiting]
    assert {(r.status, r.body["retryable"], r.headers["Retry-After"]) for r in replies} == {
        (503, True, "2")
    }

    wait_until(lambda: api.upload(batch(203)).status == 200)
    assert 203 in [upload[5][0][0] for upload in logged_uploads(pipeline)]
    private_services.kill("kafka")
    wait_until(lambda: api.get("/readyz").status == 503)
    assert "Kafka" in api.upload(batch(204)).body["error"]
