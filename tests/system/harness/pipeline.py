"""One named pipeline: its commands, its roles, and what it keeps in Kafka and Redis."""

import json
import os
import secrets
import subprocess
import urllib.error
import urllib.request
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import redis

from .kafka import Kafka, Message
from .paths import binary
from .process import Process, free_port
from .servers import Services, redis_client
from .waiting import DEADLINE_S, wait_until

_http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Result:
    returncode: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        return json.loads(self.stdout)


class Role(Process):
    def __init__(self, command: list[str], log_path: Path, env: Mapping[str, str]) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__([*command, "--listen", f"127.0.0.1:{self.port}"], log_path, env)

    def request(
        self, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> tuple[int, str]:
        """GETs `path`, or POSTs `body` to it. Returns the status and the reply's text."""
        request = urllib.request.Request(self.url + path, body, dict(headers or {}))
        try:
            reply = _http.open(request, timeout=DEADLINE_S)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, reply.read().decode()

    def is_ready(self) -> bool:
        self.require_alive()
        try:
            return self.request("/readyz")[0] == 200
        except OSError:
            return False

    def wait_ready(self) -> None:
        wait_until(self.is_ready, f"/readyz of {self.log_path.stem}")


class Pipeline:
    """Its name is unique, so any number can share one Kafka and one Redis.

    Commands run in `directory` with the variables of `settings`, which a test may change. Keyword
    arguments become flags: `allowed_delay="1s"` is `--allowed-delay 1s`, and `True` a bare flag.
    Without services it can still run the commands that need none.
    """

    def __init__(self, services: Services | None, directory: Path) -> None:
        self.name = f"test-{secrets.token_hex(6)}"
        self.uploads_topic = f"{self.name}.uploads"
        self.corrections_topic = f"{self.name}.corrections"
        self.stock_topic = f"{self.name}.stock"
        self.directory = directory
        self.settings = {"TILLMARK_NAME": self.name} | (services.env if services else {})
        self.processes: list[Process] = []
        self._services = services
        self._caps: list[str] = []

    @cached_property
    def redis(self) -> redis.Redis:
        return redis_client(self.settings["TILLMARK_REDIS"])

    @cached_property
    def kafka(self) -> Kafka:
        return Kafka(self.settings["TILLMARK_BROKERS"])

    def use_redis(self, url: str) -> None:
        """Points later commands, and `redis`, at another server."""
        self.settings["TILLMARK_REDIS"] = url
        self.redis = redis_client(url)

    def cap(self, data_mib: int, cpu_s: int = 30) -> None:
        """Limits the memory and the CPU time of each later command and role."""
        self._caps = ["prlimit", f"--data={data_mib << 20}", f"--cpu={cpu_s}"]

    def environment(self, extra: Mapping[str, str] | None = None) -> dict[str, str]:
        """No TILLMARK_ variable is inherited: TILLMARK_BIN is no setting, and the developer's own
        settings must not steer a test."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TILLMARK_")}
        return inherited | self.settings | dict(extra or {})

    def run(
        self,
        *args: object,
        expect: int | tuple[int, ...] | None = 0,
        stdin: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        **flags: object,
    ) -> Result:
        """Runs a command to its end. Fails on another exit status than `expect`, unless None."""
        __tracebackhide__ = True
        command = self._caps + _command(args, flags)
        done = subprocess.run(
            command,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env=self.environment(env),
            cwd=self.directory,
            timeout=2 * DEADLINE_S,
            check=False,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))
        allowed = (expect,) if isinstance(expect, int) else expect
        if allowed is not None and result.returncode not in allowed:
            raise AssertionError(
                f"{' '.join(command)} exited with {result.returncode}, not {expect}\n"
                f"{result.stderr}{result.stdout[:2000]}"
            )
        return result

    def json(self, *args: object, **options: Any) -> Any:
        """`run` with `--format json`, parsed."""
        __tracebackhide__ = True
        return self.run(*args, format="json", **options).json()

    def init(self, *args: object, timezone: str = "UTC", **options: Any) -> Result:
        __tracebackhide__ = True
        return self.run("init", *args, timezone=timezone, **options)

    def spawn(
        self, *args: object, env: Mapping[str, str] | None = None, **flags: object
    ) -> Process:
        """Starts any command in the background."""
        command = self._caps + _command(args, flags)
        process = Process(command, self._log_path(args[0]), self.environment(env))
        self.processes.append(process)
        return process

    def start(
        self,
        name: str,
        *args: object,
        ready: bool = True,
        env: Mapping[str, str] | None = None,
        **flags: object,
    ) -> Role:
        """Starts a role on a free port and, unless `ready` is false, waits for its /readyz."""
        command = self._caps + _command((name, *args), flags)
        role = Role(command, self._log_path(name), self.environment(env))
        self.processes.append(role)
        if ready:
            role.wait_ready()
        return role

    def start_all(self, *names: str) -> list[Role]:
        """Starts roles side by side; by default a consumer, an aggregator and a corrector."""
        names = names or ("consumer", "aggregator", "corrector")
        roles = [self.start(name, ready=False) for name in names]
        for role in roles:
            role.wait_ready()
        return roles

    def produce(
        self, value: bytes | None, key: bytes | str | None = None, partition: int | None = None
    ) -> Message:
        """Writes raw bytes to the uploads topic."""
        return self.kafka.produce(self.uploads_topic, value, key, partition)

    def bucket(self, key: str) -> Any:
        """The hash at NAME:`key`, such as "day:2026-03-01:store:S1". Empty if there is none."""
        return self.redis.hgetall(f"{self.name}:{key}")

    def write(self, name: str, content: str | bytes) -> Path:
        """Saves a file where the commands run."""
        path = self.directory / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def close(self) -> None:
        """Kills its processes."""
        for process in self.processes:
            process.kill()

    def erase(self) -> None:
        """Deletes its topics and keys from the services that it was made with."""
        if self._services is None:
            return
        kafka = Kafka(self._services.brokers)
        kafka.delete_topics([topic for topic in kafka.topics() if topic.startswith(self.name)])
        with closing(redis_client(self._services.redis_url, decode=False)) as server:
            keys = list(server.scan_iter(f"{self.name}*", count=10000))
            if keys:
                server.unlink(*keys)

    def _log_path(self, command: object) -> Path:
        return self.directory / f"{command}-{len(self.processes) + 1}-{self.name}.log"


def _command(args: tuple[object, ...], flags: Mapping[str, object]) -> list[str]:
    command = [str(binary()), *map(str, args)]
    for name, value in flags.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        command += [flag] if value is True else [flag, str(value)]
    return command
