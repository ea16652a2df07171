"""A slow link on loopback: it delays what it carries, and counts its connections."""

import socket
import time
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread


class Relay:
    """Stands before the port `upstream` of 127.0.0.1. Use it as a context manager."""

    def __init__(self, upstream: int, round_trip: float) -> None:
        self._upstream, self._round_trip = upstream, round_trip
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self.connections = 0

    def __enter__(self) -> "Relay":
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        # Closing alone would not wake the thread that waits in accept.
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                Thread(target=self._join, args=(client,), daemon=True).start()

    def _join(self, client: socket.socket) -> None:
        # Loopback connects at once. On a real link, TCP's handshake takes a round trip before the first byte leaves.
        time.sleep(self._round_trip)
        with client, socket.create_connection(("127.0.0.1", self._upstream)) as server:
            answers = Thread(target=self._carry, args=(server, client), daemon=True)
            answers.start()
            self._carry(client, server)
            answers.join()

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        """Reading goes on while earlier bytes wait, so that a message in several pieces is delayed only once."""
        in_transit: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

        def receive() -> None:
            with suppress(OSError):
                while data := source.recv(1 << 16):
                    in_transit.put((time.monotonic(), data))
            in_transit.put((time.monotonic(), b""))

        Thread(target=receive, daemon=True).start()
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while True:
                sent, data = in_transit.get()
                time.sleep(max(0, sent + self._round_trip / 2 - time.monotonic()))
                if not data:
                    return sink.shutdown(socket.SHUT_WR)
                sink.sendall(data)
