"""The limits on what the gateway holds and lists, with its memory and CPU time capped."""

import json
import resource
import select
import socket
from contextlib import ExitStack

import pytest
from api import SECRET, Api, batch, read_reply, send, wait_read
from harness import wait_equal, wait_until
from uploads import now_ms

MIB = 1 << 20


@pytest.fixture
def pipeline(pipeline):
    pipeline.cap(data_mib=512)
    return pipeline


def test_slow_bodies_fill_32_mib_and_a_small_upload_still_passes(pipeline):
    pipeline.init(partitions=1)
    api = Api(pipeline.start("gateway"))
    body = json.dumps(batch(1))
    with ExitStack() as stack:
        slow = [
            send(stack, api.gateway, "POST /v1/uploads", body.ljust(MIB - 1), owed=1)
            for _ in range(32)
        ]
        wait_read(api.gateway)
        refusal = api.upload(body.ljust(MIB).encode())
        assert (refusal.status, refusal.body["retryable"]) == (503, True)
        assert "large requests" in refusal.body["error"]
        assert api.upload(body.ljust(4096).encode()).status == 200
        for connection in slow[:16]:
            connection.sendall(b" ")
            assert read_reply(connection).status == 200
    # The other half hung up, which frees their share too.
    with ExitStack() as stack:
        wait_until(lambda: "tillmark_gateway_connections 1\n" in api.get("/metrics").body)
        again = [
            send(stack, api.gateway, "POST /v1/uploads", body.ljust(MIB - 1), owed=1)
            for _ in range(31)
        ]
        wait_read(api.gateway)
        assert api.upload(body.ljust(MIB).encode()).status == 200
        assert select.select(again, [], [], 0)[0] == []


def test_bodies_that_overflow_together_are_not_all_refused(pipeline):
    pipeline.init(partitions=1)
    gateway = pipeline.start("gateway")
    start = json.dumps(batch(1)).ljust(MIB // 2)
    with ExitStack() as stack:
        slow = [send(stack, gateway, "POST /v1/uploads", start, owed=MIB // 2) for _ in range(64)]
        for owed in (1, 1, MIB // 2 - 2):
            wait_read(gateway)
            for connection in slow:
                connection.sendall(b" " * owed)
        statuses = [read_reply(connection).status for connection in slow]
    assert set(statuses) == {200, 503}
    assert statuses.count(200) >= 24


LARGE = [{"seq": 1, "type": "close_part", "close_seq": 2, "orders": ["x" * 500_000]}]
REJECTED = [{"seq": seq} for seq in range(1, 1001)]


@pytest.mark.parametrize(
    ("records", "count"), [(LARGE, 80), (REJECTED, 950)], ids=["large", "rejected"]
)
def test_uploads_past_32_mib_do_not_wait_for_kafka(pipeline, records, count):
    """The broker never answers, and the client is told to wait for it past the test's end."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    pipeline.init(partitions=1)
    waits = ("message.timeout.ms", "socket.timeout.ms", "api.version.request.timeout.ms")
    waits += ("socket.connection.setup.timeout.ms",)
    patient = pipeline.write("patient.ini", "[kafka]\n" + "".join(f"{w} = 200000\n" for w in waits))
    body = json.dumps(batch() | {"records": records})
    with ExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        brokers = f"127.0.0.1:{silent.getsockname()[1]}"
        gateway = pipeline.start("gateway", brokers=brokers, config=patient)
        waiting = []
        for _ in range(10):
            waiting += [send(stack, gateway, "POST /v1/uploads", body) for _ in range(count // 10)]
            wait_read(gateway)
        refusal = read_reply(waiting[-1])
        assert (refusal.status, refusal.body["retryable"]) == (503, True)
        assert "Queue full" in refusal.body["error"]
        assert select.select(waiting[: count // 2], [], [], 0)[0] == []
        assert Api(gateway).get("/healthz").status == 200


def test_reads_past_the_queue_are_refused_and_the_queued_ones_answered(pipeline, private_redis):
    pipeline.use_redis(private_redis.url)
    pipeline.init(partitions=1)
    api = Api(pipeline.start("gateway"))
    private_redis.freeze()
    with ExitStack() as stack:
        asking = [send(stack, api.gateway, "GET /v1/buckets") for _ in range(80)]
        wait_until(lambda: len(select.select(asking, [], [], 0)[0]) >= 80 - 66)
        assert api.upload(batch(1)).status == 200
        private_redis.thaw()
        replies = [read_reply(connection) for connection in asking]
    refused = [(reply.status, reply.body["error"]) for reply in replies if reply.status != 200]
    assert set(refused) == {(503, "too many requests are waiting for Redis")}
    assert 64 <= len(replies) - len(refused) <= 66, "the queue, and one for each of two threads"


def test_the_most_buckets_in_a_reply(pipeline):
    pipeline.init(partitions=1, keep_minutes="forever")
    rows = [f"S{n % 50},T1,{n + 1},{1772323200000 + n // 50 * 60_000},1" for n in range(50_001)]
    header = "store_id,terminal_id,seq,biz_time,amount_minor"
    pipeline.run("import", "-", stdin=f"{header}\n" + "\n".join(rows))
    gateway, *_ = pipeline.start_all("gateway", "consumer", "aggregator", "corrector")
    minutes = "/v1/buckets?by=minute&from=2026-03-01T00:00Z&to=2026-03-01T"
    wait_until(lambda: gateway.request(f"{minutes}16:41Z")[0] == 400)
    assert "narrow" in gateway.request(f"{minutes}16:41Z")[1]
    assert len(json.loads(gateway.request(f"{minutes}16:40Z")[1])["buckets"]) == 50_000


def test_review_lists_a_hundred_of_each_and_decides_a_thousand(pipeline):
    pipeline.init(partitions=1)
    api = Api(pipeline.start_all("gateway", "consumer")[0])
    old = {"biz_time": now_ms() - 48 * 3_600_000, "amount_minor": 1}
    for first, count, fields in ((1, 1000, old), (1001, 1, old), (2001, 150, {"amount_minor": -1})):
        records = [{"seq": first + n} | fields for n in range(count)]
        assert api.upload(batch() | {"records": records}).status == 200

    def counts():
        listed = api.get("/v1/review").body
        return listed["held"], listed["rejected"], len(listed["records"])

    def accept(body):
        return api.call("POST", "/v1/review/accept", body)

    wait_equal(counts, (1001, 150, 200))
    ids = [row["id"] for row in pipeline.json("review", "list", reason="too_old")["records"]]
    assert accept({"ids": ids}).status == 400
    assert accept({"ids": ids[:1], "why": "x" * (64 << 10)}).status == 413
    assert counts() == (1001, 150, 200)
    assert accept({"ids": ids[:1000]}).body["decided"] == 1000
    wait_equal(counts, (1, 150, 101))


def test_the_most_tokens_in_a_list(cli):
    cli.cap(data_mib=512)
    rows = ["store_id,terminal_id", *(f"S{n},T1" for n in range(100_001))]
    options = {"secret": SECRET, "format": "csv"}
    most = cli.run("token", list=cli.write("most.csv", "\n".join(rows[:-1])), **options)
    assert most.stdout.count("\n") == 100_001
    more = cli.run("token", list=cli.write("more.csv", "\n".join(rows)), expect=2, **options)
    assert (more.stdout, "100000" in more.stderr) == ("", True)
