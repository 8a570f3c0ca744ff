"""The gateway under load, with tokens and Apache Kafka: single sales at a set rate, then batches.

One process drives every connection on loopback. A paced request's latency counts from when it was
due, so a stall shows in the figures and does not just slow the sender.
"""

import argparse
import json
import os
import resource
import select
import socket
import tempfile
import time
from collections import Counter, deque
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from harness import Pipeline, Role, Services

SECRET = "a-secret-for-the-benchmark-only"
FIRST_SEQ = 10**9  # every seq has ten digits, so one request's text serves as a template
MARK = b"@@@@@@@"  # a seq's first seven digits, which number the request
REPLY_WAIT_S = 30


@dataclass
class Till:
    connection: socket.socket
    template: bytes
    requests: int = 0
    due_s: float = 0.0
    received: bytes = b""

    def send(self, due_s: float) -> None:
        self.due_s = due_s
        self.requests += 1
        number = b"%d" % (FIRST_SEQ // 1000 + self.requests)
        self.connection.sendall(self.template.replace(MARK, number))

    def receive(self) -> int | None:
        """The reply's status, once all of it has come. Each reply ends with a line of JSON."""
        part = self.connection.recv(65536)
        if not part:
            raise RuntimeError("the gateway closed a connection")
        self.received += part
        if not self.received.endswith(b"}\n"):
            return None
        reply, self.received = self.received, b""
        status = int(reply[9:12])
        if status == 200 and b'"ok":true' not in reply:
            raise RuntimeError(f"records were rejected: {reply[-300:]!r}")
        return status


@dataclass
class Tally:
    latencies_s: list[float] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)
    elapsed_s: float = 0.0


def request_template(holder: dict[str, str], records: int) -> bytes:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    seq = MARK.decode()
    sales = ",".join(
        f'{{"seq":{seq}{i:03},"biz_time":"{now}","amount_minor":{1250 + i},"type":"sale",'
        f'"pay_method":"cash","order_no":"A{seq}{i:03}"}}'
        for i in range(records)
    )
    body = (
        f'{{"store_id":"{holder["store_id"]}","terminal_id":"{holder["terminal_id"]}",'
        f'"ledger":"by-{records}","sent_at":"{now}","records":[{sales}]}}'
    )
    return (
        f"POST /v1/uploads HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Authorization: Bearer {holder['token']}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


def drive(tills: list[Till], seconds: float, rate: float | None) -> Tally:
    """Without a rate, each till sends again as soon as it is answered."""
    tally, idle, sent = Tally(), deque(tills), 0
    by_descriptor = {till.connection.fileno(): till for till in tills}
    with select.epoll() as poller:
        for descriptor in by_descriptor:
            poller.register(descriptor, select.EPOLLIN)
        began_s = now_s = time.perf_counter()
        while now_s < began_s + seconds or len(idle) < len(tills):
            if now_s > began_s + seconds + REPLY_WAIT_S:
                raise RuntimeError("the gateway stopped answering")
            while idle and now_s < began_s + seconds:
                due_s = began_s + sent / rate if rate else now_s
                if due_s > now_s:
                    break
                idle.popleft().send(due_s)
                sent += 1
            for descriptor, _ in poller.poll(0.001):
                till = by_descriptor[descriptor]
                if status := till.receive():
                    tally.latencies_s.append(time.perf_counter() - till.due_s)
                    tally.statuses[status] += 1
                    idle.append(till)
            now_s = time.perf_counter()
    tally.elapsed_s = now_s - began_s
    return tally


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_memory_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return round(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6, 1)


@dataclass
class Bench:
    pipeline: Pipeline
    gateway: Role
    seconds: float

    def logged(self) -> int:
        return sum(self.pipeline.kafka.end_offsets(self.pipeline.uploads_topic))

    def measure(
        self, holders: list[dict[str, str]], records: int, rate: float | None
    ) -> dict[str, float]:
        with ExitStack() as stack:
            address = ("127.0.0.1", self.gateway.port)
            tills = [
                Till(
                    stack.enter_context(socket.create_connection(address)),
                    request_template(h, records),
                )
                for h in holders
            ]
            drive(tills, self.seconds / 3, rate)  # the broker's JIT compiler needs a warm-up
            logged, used_s = self.logged(), cpu_s(self.gateway.pid)
            tally = drive(tills, self.seconds, rate)
            used_s = cpu_s(self.gateway.pid) - used_s
        acknowledged = tally.statuses[200]
        if not 0 < acknowledged <= self.logged() - logged:
            raise RuntimeError(f"replies {dict(tally.statuses)} do not match what Kafka has")
        ranked = sorted(tally.latencies_s)
        return {
            "connections": len(tills),
            "uploads_per_s": round(acknowledged / tally.elapsed_s),
            "records_per_s": round(acknowledged * records / tally.elapsed_s),
            "refused": len(ranked) - acknowledged,
            "p50_ms": round(ranked[len(ranked) // 2] * 1000, 1),
            "p99_ms": round(ranked[len(ranked) * 99 // 100] * 1000, 1),
            "gateway_cpu_us_per_record": round(used_s * 1e6 / (acknowledged * records), 1),
            "gateway_peak_mb": peak_memory_mb(self.gateway.pid),
        }


def run(
    services: Services, directory: Path, options: argparse.Namespace
) -> dict[str, dict[str, float]]:
    with ExitStack() as stack:
        pipeline = Pipeline(services, directory)
        stack.callback(pipeline.erase)
        stack.enter_context(closing(pipeline))
        pipeline.init()
        rows = "".join(f"S{n // 5},T{n % 5}\n" for n in range(options.connections))
        tills = pipeline.write("tills.csv", f"store_id,terminal_id\n{rows}")
        holders = pipeline.json("token", secret=SECRET, list=tills)["tokens"]
        bench = Bench(pipeline, pipeline.start("gateway", secret=SECRET), options.seconds)
        return {
            "paced": bench.measure(holders, 1, options.rate),
            "flat_out": bench.measure(holders, 1, None),
            "batches": bench.measure(holders[:20], options.batch, None),
        }


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev bench gateway", description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="of each workload")
    parser.add_argument("--rate", type=int, default=5000, help="paced uploads a second")
    parser.add_argument("--connections", type=int, default=500)
    parser.add_argument("--batch", type=int, default=500, help="records in a batch, up to 1000")
    parser.add_argument("--format", choices=["table", "json"], default="table")
    options = parser.parse_args(argv)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shared = os.environ.get("DEV_SERVICES")
        services = Services(Path(shared) if shared else directory / "services")
        if not shared:
            stack.callback(services.kill)
            services.start()
        results = run(services, directory, options)

    if options.format == "json":
        print(json.dumps(results, indent=2))
        return 0
    print(f"{'':26}" + "".join(f"{name:>10}" for name in results))
    for figure in results["paced"]:
        print(f"{figure:26}" + "".join(f"{each[figure]:>10}" for each in results.values()))
    return 0
