"""A Redis primary, its replica and a Sentinel, all of the test's own."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import redis
from harness import PrivateRedis, Process, free_port, redis_client, wait_until

PATIENCE_S = 180


def ask(client: redis.Redis, *words: object) -> Any:
    """A command whose failure means "not yet" to `wait_until`."""
    send: Callable[..., Any] = client.execute_command
    try:
        return send(*words)
    except redis.RedisError as error:
        raise AssertionError(error) from error


class RedisPair:
    def __init__(self, directory: Path, down_after_ms: int = 600_000) -> None:
        options = ("--repl-diskless-sync-delay", "0")
        self.primary = PrivateRedis(directory, *options)
        self.replica = PrivateRedis(directory, *options)
        self.follow()
        self.port = free_port()
        self.url = f"redis+sentinel://127.0.0.1:{self.port}/tills"
        config = directory / "sentinel.conf"
        config.write_text(
            f"bind 127.0.0.1\nport {self.port}\n"
            f"sentinel monitor tills 127.0.0.1 {self.primary.port} 1\n"
            f"sentinel down-after-milliseconds tills {down_after_ms}\n"
            "sentinel failover-timeout tills 3000\n"
        )
        command = [self.primary.command[0], str(config), "--sentinel"]
        self.sentinel = Process(command, directory / "sentinel.log")
        self.client = redis_client(f"redis://127.0.0.1:{self.port}")
        wait_until(lambda: ask(self.client, "SENTINEL", "REPLICAS", "tills"))

    def follow(self) -> None:
        """Returns once the replica has all that the primary had."""
        ask(self.replica.client, "REPLICAOF", "127.0.0.1", self.primary.port)
        mark = str(wait_until(lambda: ask(self.primary.client, "INCR", "replicated")))
        wait_until(lambda: ask(self.replica.client, "GET", "replicated") == mark, "", PATIENCE_S)

    def cut_replica(self) -> None:
        """From now on the replica misses what is written."""
        self.follow()
        self.replica.freeze()
        ask(self.primary.client, "CLIENT", "KILL", "TYPE", "replica")

    def named_port(self) -> int:
        return int(ask(self.client, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "tills")[1])

    def fail_over(self) -> None:
        """Kills the primary, has the replica promoted, and brings the old one back as a replica."""
        self.primary.kill()
        self.replica.thaw()
        wait_until(
            lambda: (
                self.named_port() == self.replica.port
                or not ask(self.client, "SENTINEL", "FAILOVER", "tills")
            ),
            "the Sentinel to promote the replica",
            PATIENCE_S,
        )
        self.primary, self.replica = self.replica, self.primary
        self.replica.start()
        ask(self.replica.client, "REPLICAOF", "127.0.0.1", self.primary.port)

    def close(self) -> None:
        for server in (self.sentinel, self.primary, self.replica):
            server.kill()
