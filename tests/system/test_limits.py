"""Input at and far past the limits of docs/limits.md, with memory and CPU time capped."""

import json
import resource
import subprocess
from pathlib import Path

import msgpack
import pytest
from confluent_kafka import Producer
from harness import Message, binary, wait_equal, wait_until
from uploads import now_ms

MIB = 1 << 20
CAP_BYTES, CAP_CPU_S = 1024 * MIB, 30
HEADER = "store_id,biz_time,amount_minor,note"
ROW = "S1,2026-03-01T10:00Z,100,"
SALE = {"store_id": "S1", "biz_time": "2026-03-01T10:00Z", "amount_minor": 100}


def run_capped(cli, text):
    caps = ["prlimit", f"--data={CAP_BYTES}", f"--cpu={CAP_CPU_S}"]
    command = [*caps, binary(), "run", cli.write("sales", text), "--format", "json"]
    return subprocess.run(command, capture_output=True, text=True, env=cli.environment())


def wide(columns):
    more = range(columns - 4)
    return f"{HEADER}{''.join(f',c{n}' for n in more)}\n{ROW}{',' * len(more)}\n"


def second_row(member):
    return f"{json.dumps(SALE)}\n{json.dumps(SALE)[:-1]}, {member}}}\n"


def items(count):
    return '"items": ' + json.dumps([{"sku": "k", "quantity": 1}] * count)


def nested(depth):
    return f'"note": {"[" * depth}{"]" * depth}'


FILES = {
    "longest row": (lambda: f"{HEADER}\n{ROW}{'x' * (MIB - 100)}\n", 0, ""),
    "endless row": (lambda: f"{HEADER}\n{ROW}{'x' * 50 * MIB}", 2, "1 MiB"),
    "open quote": (lambda: f'{HEADER}\n{ROW}"' + f"{ROW}\n" * 50_000, 3, "quote"),
    "most columns": (lambda: wide(16_384), 0, ""),
    "too many columns": (lambda: wide(16_385), 2, "columns"),
    "many keys": (lambda: second_row(",".join(f'"k{n}": 1' for n in range(50_000))), 0, ""),
    "deepest": (lambda: second_row(nested(15)), 0, ""),
    "too deep": (lambda: second_row(nested(400_000)), 3, "16"),
    "most items": (lambda: second_row(items(500)), 0, ""),
    "too many items": (lambda: second_row(items(501)), 3, "500"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_read_or_the_limit_is_named(cli, name):
    make, status, cause = FILES[name]
    done = run_capped(cli, make())
    assert (done.returncode, cause in done.stderr) == (status, True), done.stderr[:2000]
    assert status == 2 or json.loads(done.stdout)["buckets"][0]["net_minor"] >= 100


def test_no_message_stops_a_consumer(pipeline):
    pipeline.init(partitions=1)
    (consumer,) = pipeline.start_all("consumer")
    resource.prlimit(consumer.pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.prlimit(consumer.pid, resource.RLIMIT_CPU, (CAP_CPU_S, CAP_CPU_S))
    sale = [1, now_ms(), 100]
    unreadable = [
        b"\x96\x01\x00\xa2S1\xa2T1\xa0\xdd\xff\xff\xff\xff",  # claims four billion records
        msgpack.packb([1, 0, "S1", "T1", "", [sale] * 1001]),
        msgpack.packb([1, 0, "S" * 65, "T1", "", [sale]]),
        b"[" * MIB,
        b"\x93\x01\x02\x81\xa1k" + b"\x91" * MIB + b"\x00",
        b"[" + b"{}," * (MIB // 2) + b"{}]",
        # Kafka limits a message as compressed, so it lets these two through.
        b"[" + b"{}," * (10 * MIB) + b"{}]",
        msgpack.packb([1, 2, {"stores": [{}] * (20 * MIB)}]),
    ]
    producer = Producer(
        {
            "bootstrap.servers": pipeline.settings["TILLMARK_BROKERS"],
            "compression.type": "zstd",
            "message.max.bytes": 64 * MIB,
        }
    )
    for value in [*unreadable, msgpack.packb([1, 0, "S1", "T1", "", [sale]])]:
        producer.produce(pipeline.uploads_topic, value, partition=0)
        assert producer.flush(60) == 0

    def counts():
        consumer.require_alive()
        outcomes = pipeline.json("status", expect=None)["outcomes"]
        return outcomes["rejected"], outcomes["on_time"]

    wait_equal(counts, (len(unreadable), 1))
    peak_kib = Path(f"/proc/{consumer.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    assert int(peak_kib) * 1024 < CAP_BYTES / 2, "it must not take a failed allocation to refuse"


def test_a_ledger_of_endless_holes_gets_no_ack_and_still_counts(pipeline):
    pipeline.init(partitions=1)
    pipeline.start_all("consumer")
    gateway = pipeline.start("gateway")

    def send_every_other(terminal, count):
        sales = [[2 * n, now_ms(), 1] for n in range(1, count + 1)]
        uploads = ([1, 0, "S1", terminal, "", sales[n : n + 1000]] for n in range(0, count, 1000))
        messages = [Message(msgpack.packb(upload), partition=0) for upload in uploads]
        pipeline.kafka.produce_all(pipeline.uploads_topic, messages)

    def ack(terminal):
        return gateway.request(f"/v1/ack?store_id=S1&terminal_id={terminal}")

    send_every_other("T1", 32_000)
    send_every_other("T2", 100_000)
    wait_equal(lambda: pipeline.json("status", expect=None)["outcomes"]["on_time"], 132_000)
    wait_until(lambda: "too many gaps" in ack("T2")[1])
    assert ack("T2")[0] == 503
    wait_equal(lambda: len(json.loads(ack("T1")[1]).get("holes", [])), 1000)
