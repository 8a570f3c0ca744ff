"""Local services and the harness: other tests prove nothing unless these faults really happen."""

import subprocess

import pytest
from harness import ROOT, Kafka, Message, redis_client, wait_equal, wait_until
from redis import ConnectionError as RedisGone


def kcat(services, *args, stdin=""):
    """kcat links the system's librdkafka, as Tillmark does."""
    command = ["kcat", "-b", services.brokers, *args]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, check=True, timeout=60
    ).stdout


def test_the_systems_librdkafka_works_with_the_pinned_broker(services, pipeline, kafka):
    topic, group = pipeline.uploads_topic, pipeline.name
    kafka.create_topic(topic, 3)
    lines = [f"S{n}/T1:{'sale ' * 50}{n}" for n in range(30)]

    options = ["-z", "lz4", "-X", "enable.idempotence=true", "-X", "partitioner=murmur2_random"]
    kcat(services, "-P", "-t", topic, "-K:", *options, stdin="\n".join(lines))
    read = kcat(services, "-G", group, "-X", "auto.offset.reset=earliest", "-eK:", topic)

    assert sorted(read.splitlines()) == sorted(lines)
    assert kafka.committed(group, topic) == kafka.end_offsets(topic)


def test_the_harness_partitions_keys_as_javas_producer_does(services, pipeline, kafka):
    topic = pipeline.uploads_topic
    kafka.create_topic(topic, 12)
    keys = [f"S{n}/T1" for n in range(20)]

    kafka.produce_all(topic, [Message(b"harness", key) for key in keys])
    lines = "".join(f"{key}\tjava\n" for key in keys)
    services.tool("console-producer", "--topic", topic, "--property", "parse.key=true", stdin=lines)

    messages = kafka.read(topic)
    placed = {
        who: {message.key: message.partition for message in messages if message.value == who}
        for who in (b"harness", b"java")
    }
    assert len(placed[b"java"]) == len(keys)
    assert placed[b"harness"] == placed[b"java"]


def test_stop_and_start_keep_the_data_and_the_ports(private_services):
    private_services.start()
    addresses = private_services.env
    kafka = Kafka(private_services.brokers)
    kafka.create_topic("kept")
    kafka.produce("kept", b"sale")
    redis_client(private_services.redis_url).set("kept", "total")

    private_services.stop()
    with pytest.raises(RuntimeError, match="redis stopped\nkafka-1 stopped"):
        private_services.status()
    private_services.start()

    assert private_services.env == addresses
    assert [message.value for message in Kafka(private_services.brokers).read("kept")] == [b"sale"]
    redis = redis_client(private_services.redis_url)
    assert redis.get("kept") == "total"
    assert redis.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["start", "new", "--brokers", "2"], "--brokers takes 1 or 3"),
        (["stop", "absent"], "holds no services"),
        (["start"], "Usage"),
    ],
)
def test_wrong_usage_names_the_cause_and_leaves_nothing(tmp_path, args, cause):
    command = [ROOT / "dev", "services", *args]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_private_redis_survives_a_kill_and_goes_back_in_time(private_redis):
    private_redis.client.set("total", 1)
    earlier = private_redis.snapshot()
    private_redis.client.set("total", 2)

    private_redis.kill()
    private_redis.start()
    assert private_redis.client.get("total") == "2"

    private_redis.restore(earlier)
    assert private_redis.client.get("total") == "1"


def test_the_proxy_loses_a_reply_after_the_write_was_made(private_redis, make_proxy):
    proxy = make_proxy(private_redis.port)
    client = redis_client(f"redis://{proxy.address}")

    proxy.lose_reply(to=b"INCRBY")
    assert client.ping()
    with pytest.raises(RedisGone):
        client.incrby("total", 1)

    assert proxy.lost_replies == 1
    assert client.get("total") == "1"


def test_the_proxy_cuts_stalls_and_drops_until_restored(private_redis, make_proxy):
    proxy = make_proxy(private_redis.port)
    client = redis_client(f"redis://{proxy.address}")
    link = client.connection_pool.get_connection()

    proxy.stall()
    link.send_command("INCR", "total")
    assert not link.can_read(timeout=0.1)
    assert private_redis.client.get("total") is None
    proxy.restore()
    assert link.read_response() == 1

    proxy.drop_replies()
    link.send_command("INCR", "total")
    wait_equal(lambda: proxy.lost_replies, 1)
    assert not link.can_read()

    proxy.cut()
    with pytest.raises(RedisGone):
        client.ping()
    proxy.restore()
    assert client.get("total") == "2"


def test_a_frozen_process_does_nothing_until_thawed(private_redis):
    link = private_redis.client.connection_pool.get_connection()
    private_redis.freeze()
    link.send_command("PING")
    assert not link.can_read(timeout=0.1)
    private_redis.thaw()
    assert link.read_response() == "PONG"


def test_a_wait_that_fails_shows_the_condition_and_its_last_result():
    with pytest.raises(AssertionError, match=r"(?s)lambda: \[\].*last result: \[\]"):
        wait_until(lambda: [], timeout=0)
