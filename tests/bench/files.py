"""`tillmark run` on a day of 200 stores: exact totals, time, and peak memory with its Redis."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness import Pipeline, binary
from rig.results import spread
from rig.tools import BenchError, peak_bytes, say

STORES = 200
DAY = "2026-03-01"
METHODS = ("cash", "online", "prepaid", "other")
HEADER = "store_id,terminal_id,seq,biz_time,amount_minor,type,pay_method,order_no\n"
SAMPLE_S = 0.02

Totals = Counter[tuple[str, str]]  # by store and figure


def make_rows(count: int) -> tuple[list[str], Totals]:
    dice = random.Random(1)
    seqs = [0] * (4 * STORES)
    totals: Totals = Counter()
    times = [f"{DAY}T{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}Z" for s in range(86400)]
    rows = []
    for number in range(count):
        till = dice.randrange(len(seqs))
        seqs[till] += 1
        seq, store, amount = seqs[till], f"S{till // 4:03}", dice.randrange(100, 20000)
        kind, figure, net = ("sale", "sales", amount) if seq % 30 else ("refund", "refund", -amount)
        method = METHODS[amount % 4]
        when = times[number * 86400 // count]
        rows.append(f"{store},T{till % 4},{seq},{when},{amount},{kind},{method},A{seq}\n")
        totals[store, f"{figure}_count"] += 1
        totals[store, f"{figure}_minor"] += amount
        totals[store, f"{method}_minor"] += net
        totals[store, "net_minor"] += net
    return rows, totals


def note_peaks(pid: int, peaks: dict[int, int]) -> None:
    """Of a process and its descendants, any of which may be ending."""
    with suppress(OSError, IndexError):
        peaks[pid] = peak_bytes(pid)
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                note_peaks(int(child), peaks)


def check(output: Path, totals: Totals) -> None:
    buckets = json.loads(output.read_text())["buckets"]
    found = {
        (bucket["store_id"], name): value
        for bucket in buckets
        for name, value in bucket.items()
        if name.endswith(("_count", "_minor")) and value and bucket["bucket"] == DAY
    }
    stores = {store for store, _ in totals}
    if found != {key: value for key, value in totals.items() if value} or len(buckets) != len(
        stores
    ):
        raise BenchError("the totals of `run` differ from the file's")


def run_once(path: Path, totals: Totals) -> tuple[float, float]:
    """Seconds, and the sum of each process's peak in MB."""
    output = path.with_suffix(".json")
    peaks: dict[int, int] = {}
    env = Pipeline(None, path.parent).environment()
    command = [str(binary()), "run", str(path), "--format", "json"]
    began = time.monotonic()
    with output.open("w") as file, subprocess.Popen(command, stdout=file, env=env) as process:
        while process.poll() is None:
            note_peaks(process.pid, peaks)
            time.sleep(SAMPLE_S)
    seconds = time.monotonic() - began
    if process.returncode != 0:
        raise BenchError(f"`run` exited with {process.returncode}")
    check(output, totals)
    return seconds, sum(peaks.values()) / 1e6


def measure(count: int, orders: list[str], runs: int, path: Path) -> list[dict[str, Any]]:
    say(f"making {count:,} rows")
    rows, totals = make_rows(count)
    cases = []
    for order in orders:
        if order == "shuffled":
            random.Random(2).shuffle(rows)
        with path.open("w") as file:
            file.write(HEADER)
            file.writelines(rows)
        seconds, peaks = zip(*(run_once(path, totals) for _ in range(runs)), strict=True)
        say(f"{count:,} rows {order}: {min(seconds):.2f} s at best")
        cases.append(
            {"rows": count, "order": order, "seconds": spread(seconds), "peak_mb": spread(peaks)}
        )
    return cases


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench files",
        description=__doc__,
        epilog="Example: ./dev bench files --rows 1000000 --runs 1",
    )
    parser.add_argument("--rows", type=int, default=5_000_000, help="in the large file (5000000)")
    parser.add_argument("--runs", type=int, default=3, help="of each file (3)")
    parser.add_argument("--format", choices=("table", "json"), default="table")
    options = parser.parse_args(argv)
    if min(options.rows, options.runs) < 1:
        parser.error("--rows and --runs must be at least 1")
    try:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "sales.csv"
            cases = measure(1000, ["in order"], options.runs, path)
            cases += measure(options.rows, ["in order", "shuffled"], options.runs, path)
    except BenchError as error:
        say(str(error))
        return 1
    if options.format == "json":
        print(json.dumps({"cases": cases}, indent=2))
        return 0
    print("| Rows | Order | Seconds | Peak MB, with Redis |\n|--:|---|--:|--:|")
    for case in cases:
        seconds = "{median:.2f} ({least:.2f} to {most:.2f})".format(**case["seconds"])
        peak = "{median:.0f} ({least:.0f} to {most:.0f})".format(**case["peak_mb"])
        print(f"| {case['rows']:,} | {case['order']} | {seconds} | {peak} |")
    return 0
