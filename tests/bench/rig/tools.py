"""Builds or fetches what the benchmark runs, and reads what a process has used."""

import json
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

from harness import ROOT

BUILD = ROOT / "build"
PEERS = ROOT / "tests" / "bench" / "peers"


class BenchError(Exception):
    """The benchmark cannot go on, for a reason that the message gives."""


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def output_of(*command: object, env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        raise BenchError(f"{words[0]} is needed, and is not installed")
    done = subprocess.run(words, capture_output=True, text=True, env=env, check=False)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(words)} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


@cache
def bench_tool() -> Path:
    output_of("cmake", "-S", ROOT, "--preset", "release", "-DTILLMARK_TESTS=ON")
    output_of("ninja", "-C", BUILD, "bench_tool")
    return BUILD / "bench_tool"


def run_tool(*arguments: object, env: dict[str, str] | None = None) -> Any:
    return json.loads(output_of(bench_tool(), *arguments, env=env))


@cache
def peers_classpath() -> str:
    target = PEERS / "target"
    built = target / "built"
    sources = [PEERS / "pom.xml", *PEERS.glob("src/**/*.java")]
    if not built.exists() or any(s.stat().st_mtime > built.stat().st_mtime for s in sources):
        say("building the peers with Maven")
        shutil.rmtree(target, ignore_errors=True)
        goals = ("compile", "dependency:copy-dependencies")
        output_of("mvn", "-B", "-q", "-f", PEERS / "pom.xml", *goals)
        built.touch()
    return f"{target}/classes:{target}/dependency/*"


@cache
def current_librdkafka() -> dict[str, str]:
    """The variables that put conda-forge's librdkafka in place of the system's."""
    prefix = BUILD / "librdkafka-current"
    library = prefix / "lib" / "librdkafka.so.1"
    if not library.exists():
        say("installing conda-forge's librdkafka with micromamba")
        output_of("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "librdkafka")
    return {"LD_LIBRARY_PATH": str(library.parent)}


def cpu_s(pid: int) -> float:
    """User and system time of all threads. This is clock_getcpuclockid's clock on Linux."""
    return time.clock_gettime(~pid << 3 | 2)


def peak_bytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def written_bytes(pid: int) -> int:
    """To disk, with those of its children that have ended."""
    return int(Path(f"/proc/{pid}/io").read_text().split("\nwrite_bytes:")[1].split()[0])


def reset_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")
