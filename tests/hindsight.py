"""One real Hindsight for the whole test session, and a proxy that makes it fail on demand."""

import asyncio
import os
import selectors
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from bot.memory.hindsight.embedded.server import EmbeddedServer

_LASTING_HOME = os.environ.get("PRECEDENT_TEST_SEARCH_HOME")
"""A data folder whose embedded server stays up between runs, which spares each run its start."""


@pytest.fixture(scope="session")
def hindsight_server(tmp_path_factory):
    server = EmbeddedServer(Path(_LASTING_HOME or tmp_path_factory.mktemp("hindsight")), lambda _: None)
    try:
        _run_aside(server.ensure())
        yield server
    finally:
        if not _LASTING_HOME:
            _run_aside(server.destroy())


@pytest.fixture(scope="session")
def hindsight(hindsight_server):
    """Has `.url` and `.key`. Each test's ledger has a bank of its own there."""
    return hindsight_server.endpoint()


@pytest.fixture
def faulty_hindsight(hindsight):
    """Like `hindsight`, but reached through a `FaultProxy`."""
    with FaultProxy(hindsight.url, hindsight.key) as proxy:
        yield proxy


def _run_aside(coroutine):
    """Leaves the thread's current event loop alone, which `asyncio.run` would not."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(coroutine)


class FaultProxy:
    """Forwards loopback TCP on threads of its own, so it serves subprocesses and any event loop."""

    def __init__(self, url, key=None):
        self._target = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.05)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.key = key
        self.holding = threading.Event()
        """Set once a request has been held back."""
        self._closed = False
        self.restore()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def down(self):
        """Drop every connection."""
        self._down = True

    def hang(self, only=b""):
        """Hold back requests, or those that contain `only`. They arrive late, on `restore`."""
        self._held = only

    def delay(self, seconds):
        self._delay = seconds

    def restore(self):
        self._down, self._held, self._delay = False, None, 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed = True
        self._acceptor.join()
        self._listener.close()

    def _accept(self):
        while not self._closed:
            with suppress(TimeoutError):
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(client,), daemon=True).start()

    def _relay(self, client):
        with (
            suppress(OSError),
            client,
            socket.create_connection(self._target) as server,
            selectors.DefaultSelector() as selector,
        ):
            for source, sink in ((client, server), (server, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                selector.register(source, selectors.EVENT_READ, sink)
            while not self._broken():
                for ready, _ in selector.select(0.05):
                    data = ready.fileobj.recv(65536)
                    if data and ready.fileobj is client:
                        self._hold(data)
                    if not data or self._broken():
                        return
                    ready.data.sendall(data)

    def _hold(self, data):
        time.sleep(self._delay)
        while (held := self._held) is not None and held in data and not self._broken():
            self.holding.set()
            time.sleep(0.02)

    def _broken(self):
        return self._closed or self._down
