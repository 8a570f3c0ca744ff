"""How CPU time and memory grow: at ten times the size, over 60 days, and beside a heavy till."""

import argparse
import json
from functools import cache
from pathlib import Path
from typing import Any

from harness import ROOT
from rig.tools import BUILD, BenchError, output_of, say

# The loads of tests/limits/loads.c, and the smaller size of each.
SIZES = {
    "records": 1_000_000,
    "retries": 1_000_000,
    "holes": 1_000_000,
    "holes-falling": 1_000_000,
    "holes-filled": 1_000_000,
    "file-rows": 300_000,
    "amendments": 100_000,
    "reused-number": 100_000,
    "versions": 100_000,
    "rejected": 100_000,
    "held": 30_000,
    "late": 20_000,
    "one-payment": 5_000,
    "credit": 300_000,
    "ledgers": 20_000,
    "stores": 5_000,
}
CAPS = ("prlimit", f"--data={1 << 30}", "--cpu=120")
# Caches and doubling tables make linear work uneven; quadratic work comes to 100 times.
MOST_GROWTH = 20
MOST_BESIDE = 1.5
LEAST_CPU_S = 0.05  # shorter times are too noisy to divide by
BATCHES = 1000


@cache
def tool() -> Path:
    output_of("cmake", "-S", ROOT, "--preset", "release", "-DTILLMARK_TESTS=ON")
    output_of("ninja", "-C", BUILD, "limits")
    return BUILD / "limits"


def measure(*arguments: object) -> Any:
    return json.loads(output_of(*CAPS, tool(), *arguments))


def cpu_s(usage: Any) -> float:
    return float(usage["cpu_s"] + usage["redis_cpu_s"])


def costs(result: Any) -> list[float]:
    load = result["load"]
    memory = [load["heap_bytes"] / 1e6, load["redis_bytes"] / 1e6]
    return [cpu_s(load), cpu_s(result["restart"]), *memory]


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def growth(scale: float) -> list[str]:
    print_header("Load", "Size", "CPU, s", "Restart, s", "Consumer, MB", "Redis, MB")
    faults = []
    for name, usual in SIZES.items():
        size = max(int(usual * scale), 1)
        small, large = (costs(measure("grow", name, each)) for each in (size, 10 * size))
        cells = []
        for before, after, least in zip(
            small, large, (LEAST_CPU_S, LEAST_CPU_S, 1, 1), strict=True
        ):
            digits = 2 if least < 1 else 0
            cells.append(f"{before:.{digits}f} → {after:.{digits}f}")
            if after > MOST_GROWTH * max(before, least):
                faults.append(f"{name} grows faster than its data: {cells[-1]}")
        print_row(f"`{name}`", f"{size:,} → {10 * size:,}", *cells)
    return faults


def days(scale: float) -> list[str]:
    """The tool itself fails if memory does not level off."""
    shown = (1, 5, 20, 40, 50, 60)
    print_header("MB at the end of day", *map(str, shown))
    for keep_days in ("35d", "forever"):
        used = measure("days", max(int(200 * scale), 10), keep_days)
        for title, key in (("Consumer", "heap_bytes"), ("Redis", "redis_bytes")):
            cells = [f"{used[day - 1][key] / 1e6:.1f}" for day in shown]
            print_row(f"{title}, `keep_days` {keep_days}", *cells)
    return []


def neighbours(scale: float) -> list[str]:
    print_header("The heavy till has sent", "CPU for a commit, ms", "Traffic to Redis, KB")
    faults = []
    for name, most in (("records", 10_000_000), ("holes", 10_000_000), ("held", 300_000)):
        size = max(int(most * scale), 1)
        result = measure("neighbours", name, size, BATCHES)
        both = result["alone"], result["beside"]
        times = " → ".join(f"{cpu_s(usage) * 1e3 / BATCHES:.2f}" for usage in both)
        traffic = " → ".join(f"{u['redis_traffic_bytes'] / 1e3 / BATCHES:.1f}" for u in both)
        print_row(f"`{name}`, 1 → {size:,}", times, traffic)
        if cpu_s(both[1]) > MOST_BESIDE * cpu_s(both[0]):
            faults.append(f"{name} slows other tills: {times} ms")
    return faults


PARTS = {"growth": growth, "days": days, "neighbours": neighbours}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench limits",
        description=__doc__,
        epilog="Example: ./dev bench limits --only growth --scale 0.1",
    )
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    options = parser.parse_args(argv)
    try:
        parts = [PARTS[options.only]] if options.only else PARTS.values()
        faults = [fault for part in parts for fault in part(options.scale)]
    except BenchError as error:
        faults = [str(error)]
    for fault in faults:
        say(fault)
    return 1 if faults else 0
