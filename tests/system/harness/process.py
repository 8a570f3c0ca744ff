"""A background process with a log file, and ports for it to listen on."""

import secrets
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .waiting import DEADLINE_S, wait_until

_reservations: list[socket.socket] = []


def free_port() -> int:
    """A loopback port that stays free while its server is down.

    It lies below the ports of outgoing connections and of ./dev services. An abstract socket
    named after it keeps other test runs from choosing it too.
    """
    for _ in range(1000):
        port = 10000 + secrets.randbelow(10000)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0tillmark-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        return port
    raise RuntimeError("found no free port between 10000 and 19999")


class Process:
    """Starts at once. It can be ended and started again, and keeps one log throughout."""

    def __init__(
        self, command: Sequence[str], log_path: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.command = list(command)
        self.log_path = log_path
        self.env = env
        self._spawn()

    def _spawn(self) -> None:
        with self.log_path.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.env,
                cwd=self.log_path.parent,
            )

    def start(self) -> None:
        """Starts the same command again, after `kill` or `stop`."""
        if self.alive:
            raise RuntimeError(f"{self.log_path.stem} is already running")
        self._spawn()

    @property
    def pid(self) -> int:
        return self.popen.pid

    @property
    def alive(self) -> bool:
        return self.popen.poll() is None

    def require_alive(self) -> None:
        """Ends a wait at once if its process has died."""
        if not self.alive:
            raise RuntimeError(
                f"{self.log_path.stem} exited with {self.popen.returncode}:\n{self.log()[-4000:]}"
            )

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, text: str) -> None:
        wait_until(lambda: text in self.log(), f"{text!r} in {self.log_path.name}")

    def wait(self) -> int:
        """Waits for the exit and returns its status."""
        return self.popen.wait(DEADLINE_S)

    def stop(self) -> int:
        """SIGTERM. Returns the exit status."""
        self.popen.terminate()
        self.thaw()
        return self.wait()

    def kill(self) -> None:
        """SIGKILL."""
        self.popen.kill()
        self.wait()

    def freeze(self) -> None:
        """SIGSTOP. Returns once the process stands still."""
        self.require_alive()
        self.popen.send_signal(signal.SIGSTOP)
        status = Path(f"/proc/{self.pid}/status")
        wait_until(lambda: "State:\tT" in status.read_text())

    def thaw(self) -> None:
        """SIGCONT."""
        self.popen.send_signal(signal.SIGCONT)
