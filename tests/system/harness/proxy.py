"""A loopback TCP proxy that breaks the network between a client and a server on request.

It suits Redis and HTTP. Kafka's clients reconnect to the address that the broker advertises, so
freeze or kill a broker instead.
"""

import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from .process import free_port

Mode = Literal["pass", "cut", "stall", "drop replies"]


@dataclass(eq=False)
class _Link:
    client: socket.socket
    server: socket.socket
    loses_next_reply: bool = False
    recent: bytes = b""
    """The end of what the client has sent, since a marker may span two reads."""

    def sever(self) -> None:
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Proxy:
    def __init__(self, target_port: int) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.lost_replies = 0
        """How many reads from the server were thrown away. Wait on it to know that a fault hit."""
        self._target = ("127.0.0.1", target_port)
        self._changed = threading.Condition()
        self._mode: Mode = "pass"
        self._doomed_request: bytes | None = None
        self._coming: tuple[bytes, Mode] | None = None
        self._links: set[_Link] = set()
        self._listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def connections(self) -> int:
        return len(self._links)

    def cut(self, at: bytes | None = None) -> None:
        """Closes every connection, and each new one at once, until `restore`.

        With `at`, that happens in the middle of the next request that contains it.
        """
        self._switch("cut", at)

    def stall(self) -> None:
        """Holds all bytes, both ways. `restore` delivers them."""
        self._switch("stall")

    def drop_replies(self, at: bytes | None = None) -> None:
        """Delivers requests and throws the replies away, until `restore`.

        With `at`, it begins with the next request that contains it.
        """
        self._switch("drop replies", at)

    def lose_reply(self, to: bytes = b"") -> None:
        """Delivers the next request that contains `to`, then hangs up in place of the reply."""
        with self._changed:
            self._doomed_request = to

    def restore(self) -> None:
        self._switch("pass")

    def close(self) -> None:
        self.cut()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _switch(self, mode: Mode, at: bytes | None = None) -> None:
        with self._changed:
            self._coming = None if at is None else (at, mode)
            if self._coming:
                return
            # No real network resumes a stream with a piece missing.
            if mode == "cut" or self._mode == "drop replies":
                for link in self._links:
                    link.sever()
            self._mode = mode
            self._changed.notify_all()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError), socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link = _Link(client, server)
            with self._changed:
                if self._mode == "cut":
                    return
                self._links.add(link)
            requests = threading.Thread(target=self._carry_requests, args=(link,), daemon=True)
            requests.start()
            self._carry_replies(link)
            link.sever()
            requests.join()
            with self._changed:
                self._links.remove(link)

    def _carry_requests(self, link: _Link) -> None:
        with suppress(OSError):
            while data := link.client.recv(65536):
                with self._changed:
                    self._changed.wait_for(lambda: self._mode != "stall")
                    seen = link.recent + data
                    link.recent = seen[-64:]
                    if self._coming and self._coming[0] in seen:
                        if self._coming[1] == "cut":
                            link.server.sendall(data[: seen.index(self._coming[0])][:-1])
                        self._switch(self._coming[1])
                    if self._doomed_request is not None and self._doomed_request in data:
                        self._doomed_request = None
                        link.loses_next_reply = True
                link.server.sendall(data)
        with suppress(OSError):
            link.server.shutdown(socket.SHUT_WR)

    def _carry_replies(self, link: _Link) -> None:
        with suppress(OSError):
            while data := link.server.recv(65536):
                with self._changed:
                    self._changed.wait_for(lambda: self._mode != "stall")
                    if link.loses_next_reply or self._mode == "drop replies":
                        self.lost_replies += 1
                        if link.loses_next_reply:
                            return
                        continue
                link.client.sendall(data)
