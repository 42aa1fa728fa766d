"""One real Hindsight for the whole test session, and a proxy that makes it fail on demand."""

import asyncio
import functools
import os
import selectors
import shutil
import socket
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from bot.memory.hindsight.embedded.server import EmbeddedServer

_LASTING_HOME = os.environ.get("PRECEDENT_TEST_SEARCH_HOME")
"""A data folder whose embedded server stays up between runs, which spares each run its start."""
_RUN_HOME = "TEST_RUN_SEARCH_HOME"


def _server():
    return EmbeddedServer(Path(_LASTING_HOME or os.environ[_RUN_HOME]), lambda _: None)


def _needs_server(item):
    return "hindsight_server" in item.fixturenames


def pytest_configure(config):
    """pytest-xdist's workers inherit the folder, and the server's own lock has one of them start it."""
    if _LASTING_HOME or hasattr(config, "workerinput"):
        return
    home = os.environ[_RUN_HOME] = tempfile.mkdtemp(prefix="precedent-tests-")
    config.add_cleanup(lambda: shutil.rmtree(home))
    config.add_cleanup(lambda: asyncio.run(_server().destroy()))


def pytest_collection_modifyitems(items):
    """The tests that need no Hindsight run while it starts."""
    items.sort(key=_needs_server)


@pytest.fixture(scope="session", autouse=True)
def _hindsight_start(request):
    """Starts the server in the background, if any test of this run uses it."""
    server = _server()

    def start():
        asyncio.run(server.ensure())
        return server

    with ThreadPoolExecutor(1) as aside:
        started = functools.cache(lambda: aside.submit(start))
        if any(map(_needs_server, request.session.items)):
            # It inherits the environment, so no test may change that until it is spawned.
            while not (started().done() or server.endpoint()):
                time.sleep(0.05)
        yield started


@pytest.fixture(scope="session")
def hindsight_server(_hindsight_start):
    return _hindsight_start().result()


@pytest.fixture(scope="session")
def hindsight(hindsight_server):
    """Has `.url` and `.key`. Each test's ledger has a bank of its own there."""
    return hindsight_server.endpoint()


@pytest.fixture
def faulty_hindsight(hindsight):
    """Like `hindsight`, but reached through a `FaultProxy`."""
    with FaultProxy(hindsight.url, hindsight.key) as proxy:
        yield proxy


class FaultProxy:
    """Forwards loopback TCP on threads of its own, so it serves subprocesses and any event loop."""

    def __init__(self, url, key=None):
        self._target = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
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
        # Ends the wait in `accept`.
        socket.create_connection(self._listener.getsockname()).close()
        self._acceptor.join()
        self._listener.close()

    def _accept(self):
        while True:
            client, _ = self._listener.accept()
            if self._closed:
                return client.close()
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
