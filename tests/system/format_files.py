"""Saves and loads the fixtures of tests/formats, whatever keys, topics and tables they have.

They are text. In the JSON files each character of a string stands for one byte.
"""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from harness import ROOT, Message, Pipeline, redis_client

FORMATS = ROOT / "tests" / "formats"
KEY_PREFIX = "tillmark"
PARTITIONS = 2
TOPICS = {"uploads": PARTITIONS, "corrections": PARTITIONS, "stock": PARTITIONS, "revocations": 1}


def ms(time: str) -> int:
    """`time` is in UTC, such as 2020-03-01T10:00."""
    return int(datetime.fromisoformat(time + "Z").timestamp() * 1000)


def _as_text(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, dict):
        return {_as_text(key): _as_text(each) for key, each in sorted(value.items())}
    if isinstance(value, set):
        return _as_text(sorted(value))
    return [_as_text(each) for each in value] if isinstance(value, list | tuple) else value


def _as_bytes(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode("latin-1")
    if isinstance(value, dict):
        return {_as_bytes(key): _as_bytes(each) for key, each in value.items()}
    return [_as_bytes(each) for each in value] if isinstance(value, list) else value


def write_lines(path: Path, rows: Iterable[Any]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def _read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def dump_redis(url: str) -> list[Any]:
    """Every key, by plain commands: DUMP's bytes belong to one version of one server."""
    reads = {
        b"string": ("GET",),
        b"hash": ("HGETALL",),
        b"list": ("LRANGE", 0, -1),
        b"set": ("SMEMBERS",),
        b"stream": ("XRANGE", "-", "+"),
    }
    rows = []
    with closing(redis_client(url, decode=False)) as client:
        server: Any = client
        for key in sorted(set(server.scan_iter(count=1000))):
            kind = server.type(key)
            if kind == b"zset":
                value = dict(server.zrange(key, 0, -1, withscores=True, score_cast_func=bytes))
            else:
                value = server.execute_command(reads[kind][0], key, *reads[kind][1:])
            expires = server.pttl(key) > 0
            rows.append(
                {"key": _as_text(key), "type": _as_text(kind), "value": _as_text(value)}
                | ({"expires": True} if expires else {})
            )
    return rows


def load_redis(url: str, path: Path) -> None:
    with closing(redis_client(url, decode=False)) as server:
        for row in _read_lines(path):
            key, kind, value = _as_bytes(row["key"]), row["type"], _as_bytes(row["value"])
            if kind == "hash":
                server.hset(key, mapping=value)
            elif kind == "list":
                server.rpush(key, *value)
            elif kind == "set":
                server.sadd(key, *value)
            elif kind == "zset":
                server.zadd(key, value)
            elif kind == "stream":
                for entry_id, fields in value:
                    server.xadd(key, fields, entry_id)
            else:
                server.set(key, value)
            if row.get("expires"):
                server.expire(key, 24 * 3600)


def create_dated_topic(pipeline: Pipeline, topic: str) -> None:
    """Makes NAME.`topic` such that a message's log time is the timestamp that it is given."""
    config = {"message.timestamp.type": "CreateTime", "retention.ms": "-1"}
    config["message.timestamp.after.max.ms"] = str(2**63 - 1)
    pipeline.kafka.create_topic(f"{pipeline.name}.{topic}", TOPICS.get(topic, PARTITIONS), config)


def dump_log(pipeline: Pipeline) -> list[Any]:
    return [
        {"topic": topic, "partition": message.partition, "offset": message.offset}
        | {"time_ms": message.timestamp_ms, "key": _as_text(message.key)}
        | {"value": _as_text(message.value)}
        for topic in TOPICS
        for message in pipeline.kafka.read(f"{pipeline.name}.{topic}")
    ]


def read_log(path: Path, topic: str) -> list[Message]:
    rows = [_as_bytes(list(row.values())) for row in _read_lines(path) if row["topic"] == topic]
    return [
        Message(value, key, partition, offset, time_ms)
        for _, partition, offset, time_ms, key, value in rows
    ]


def load_log(pipeline: Pipeline, path: Path) -> None:
    """Every message gets back its offset and its log time."""
    for topic in TOPICS:
        create_dated_topic(pipeline, topic)
    for topic in TOPICS:
        messages = read_log(path, topic)
        written = pipeline.kafka.produce_all(f"{pipeline.name}.{topic}", messages)
        assert set(written) == set(messages)


def dump_ledger(db: Path) -> str:
    with closing(sqlite3.connect(db)) as ledger:
        pragmas = [
            f"PRAGMA {name} = {ledger.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version", "journal_mode")
        ]
        return "\n".join([*pragmas, *ledger.iterdump(), ""])


def load_ledger(db: Path, path: Path) -> None:
    with closing(sqlite3.connect(db)) as ledger:
        ledger.executescript(path.read_text())
