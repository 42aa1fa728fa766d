"""The Hindsight server that Precedent starts for itself, one for each data folder."""

import asyncio
import os
import shutil
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import psutil

from bot.errors import Unavailable
from bot.memory.hindsight.embedded import launch as processes
from bot.memory.hindsight.embedded.launch import Launch, ServerFailed, private
from bot.memory.hindsight.embedded.postgres import Postgres, new_folder, remove_abandoned
from bot.memory.hindsight.transport import LOOPBACK, HindsightTransport
from bot.memory.hindsight.transport import Endpoint as Endpoint

# The environment that the embedded Hindsight runs in.


# Only what Python and the model's download need. Tokens for Slack, Groq and the forges stay behind.
_INHERITED = (
    "PATH", "HOME", "LANG", "LC_", "TMPDIR", "XDG_CACHE_HOME", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE",
    "PYTHONPYCACHEPREFIX", "LD_LIBRARY_PATH", "HF_", "SSL_CERT_", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
)  # fmt: skip

_SETTINGS = {
    "HOST": LOOPBACK,
    "TENANT_EXTENSION": "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension",
    "LLM_PROVIDER": "none",
    "EMBEDDINGS_PROVIDER": "onnx",
    "EMBEDDINGS_ONNX_MODEL_ID": "Xenova/all-MiniLM-L6-v2",
    "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
    "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
    "EMBEDDINGS_ONNX_MAX_TOKENS": "256",
    "RERANKER_PROVIDER": "rrf",
    "MCP_ENABLED": "false",
    "DB_POOL_MIN_SIZE": "2",
    "DB_POOL_MAX_SIZE": "20",
    # Every write is synchronous, so the worker would only poll.
    "WORKER_ENABLED": "false",
    # An exact scan is fast at a team's size, and loses nothing to a narrow scope as an approximate one does.
    "VECTOR_INDEX_MIN_ROWS": "100000",
    # Each of these would keep text after its memory is forgotten.
    "LOG_LEVEL": "error",
    "AUDIT_LOG_ENABLED": "false",
    "LLM_TRACE_ENABLED": "false",
}


def hindsight_environment(launch: Launch, database_url: str) -> dict[str, str]:
    settings = _SETTINGS | {"DATABASE_URL": database_url, "PORT": launch.port, "TENANT_API_KEY": launch.key}
    return {
        **{name: value for name, value in os.environ.items() if name.upper().startswith(_INHERITED)},
        **{f"HINDSIGHT_API_{name}": str(value) for name, value in settings.items()},
        "PYTHON_DOTENV_DISABLED": "1",
        "PYTHONUNBUFFERED": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        # Both would report to their makers by default.
        "ORT_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    }


_START_SECONDS = 300
"""The first start downloads the embedding model."""
_HUNG_SECONDS = 10
_PROGRESS_SECONDS = 15
_PACKAGES = ("hindsight_api", "pg0", "onnxruntime")


class EmbeddedServer:
    def __init__(self, home: Path, announce: Callable[[str], None]) -> None:
        self._folder = home.resolve() / "search"
        self._record = self._folder / "server.json"
        self.log = self._folder / "hindsight.log"
        self._announce = announce
        self._child: subprocess.Popen[bytes] | None = None

    @staticmethod
    def installed() -> bool:
        """Whether this install can start a server. A light one, for hooks and CI, cannot."""
        return all(map(find_spec, _PACKAGES))

    @staticmethod
    def absence() -> Unavailable:
        return Unavailable(
            "Memory search (Hindsight) is not installed here. Install Precedent in full, as its README says, "
            "or set HINDSIGHT_URL. `precedent review --memory-file FILE` needs neither."
        )

    def endpoint(self) -> Endpoint | None:
        with suppress(OSError):
            if (launch := Launch.read(self._record)) and launch.process():
                return _endpoint(launch)
        return None

    def has_crashed(self) -> bool:
        """It was serving since the machine started, and nobody stopped it."""
        with suppress(OSError):
            launch = Launch.read(self._record)
            if launch and launch.ready and not launch.process():
                return self._record.stat().st_mtime > psutil.boot_time()
        return False

    async def ensure(self) -> Endpoint:
        """Start the server unless it is running and answers."""
        with suppress(OSError):
            launch = Launch.read(self._record)
            if launch and launch.ready and _is_whole(launch) and await _answers(launch):
                return _endpoint(launch)
        # Before anything is stopped or discarded: a full install may share this data folder.
        if not self.installed():
            raise self.absence()
        async with self._turn():
            launch = Launch.read(self._record)
            if launch and await self._recovers(launch):
                return _endpoint(launch)
            return await self._restart(launch)

    async def repair(self) -> bool:
        """Replace the database if it cannot be read, which `ensure` does not notice while it runs."""
        if not self.installed():
            return False
        async with self._turn():
            launch = Launch.read(self._record)
            if launch is None or not launch.process():
                return False
            try:
                await asyncio.to_thread(_postgres(launch).check, launch.password)
            except ServerFailed:
                await self._restart(launch)
                return True
            return False

    async def stop(self) -> bool:
        """Whether anything was running."""
        if not self._folder.exists():
            return False
        async with self._turn():
            return await asyncio.to_thread(self._halt)

    async def destroy(self) -> None:
        await self.stop()
        await asyncio.to_thread(self._discard)
        shutil.rmtree(self._folder, ignore_errors=True)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """One process at a time starts or stops the server. The kernel frees a dead holder's lock."""
        from filelock import FileLock, Timeout  # Off the path of a command that finds the server up.

        lock = FileLock(self._folder / "lock", mode=0o600, thread_local=False)
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            for tenths in range(_START_SECONDS * 10):
                with suppress(Timeout):
                    lock.acquire(blocking=False)
                    break
                if tenths == 10:
                    self._announce("Waiting for another command, which is starting memory search.")
                await asyncio.sleep(0.1)
            else:
                raise ServerFailed("another command has been starting it for too long")
            yield
        except (ServerFailed, OSError, psutil.AccessDenied) as error:
            raise Unavailable(
                f"The embedded memory search failed: {error}. Its log is {self.log}. Fix the cause and "
                "try again, or set HINDSIGHT_URL to use another Hindsight."
            ) from error
        finally:
            lock.release()

    async def _recovers(self, launch: Launch) -> bool:
        """Give a busy server time to answer, and one whose starter died time to finish starting."""
        process = launch.process()
        if process is None or not _is_whole(launch):
            return False
        if launch.ready and await _answers(launch):
            return True
        parts = await asyncio.to_thread(_postgres(launch).processes)
        if not parts or any(processes.status(part) == psutil.STATUS_STOPPED for part in (process, *parts)):
            return False
        try:
            await self._await_ready(launch, _HUNG_SECONDS if launch.ready else _START_SECONDS)
        except ServerFailed:
            return False
        return True

    async def _restart(self, previous: Launch | None) -> Endpoint:
        self._announce(
            "Starting memory search (Hindsight). This takes about 20 seconds."
            if previous
            else "Starting memory search (Hindsight). The first start may download a 90 MB model."
        )
        await asyncio.to_thread(self._halt)
        if previous and _postgres(previous).folder.exists():
            try:
                return await self._start(Launch(previous.path, previous.database, previous.password))
            except ServerFailed:
                self._announce(
                    "The search index cannot be opened. Making a new one, to fill from the ledger."
                )
        await asyncio.to_thread(self._discard)
        return await self._start(Launch(str(self._record), str(new_folder(self._record))))

    async def _start(self, launch: Launch) -> Endpoint:
        try:
            launch = await self._spawn(launch)
            await self._await_ready(launch, _START_SECONDS)
        except (ServerFailed, OSError) as error:
            await asyncio.to_thread(self._halt)
            raise ServerFailed(f"{error}{self._last_words()}") from error
        self._announce("Memory search is ready. It stays up until you run `precedent stop`.")
        return _endpoint(launch)

    async def _spawn(self, launch: Launch) -> Launch:
        # Recorded first, so that whoever comes after a crash finds what was started.
        launch.write()
        with open(self.log, "wb", opener=private) as log:
            database_url = await asyncio.to_thread(_postgres(launch).start, launch, log)
            launch = replace(launch, port=processes.free_port())
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.host", launch.path, launch.run, launch.database],
                env=hindsight_environment(launch, database_url),
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        launch = replace(launch, pid=self._child.pid)
        launch.write()
        return launch

    async def _await_ready(self, launch: Launch, seconds: float) -> None:
        began, reports = time.monotonic(), 1
        while not await _answers(launch):
            await asyncio.sleep(0.25)
            waited = time.monotonic() - began
            if not launch.process():
                raise ServerFailed("Hindsight exited")
            if waited > seconds:
                raise ServerFailed(f"Hindsight did not answer within {seconds} seconds")
            if waited > reports * _PROGRESS_SECONDS:
                self._announce(f"Memory search is still starting ({waited:.0f} s).")
                reports += 1
        _postgres(launch).note_migrated()
        replace(launch, ready=True).write()

    def _halt(self) -> bool:
        launch = Launch.read(self._record)
        if launch is None:
            remove_abandoned(self._record)
            return False
        # Hindsight keeps nothing outside its database, so it needs no time to finish.
        if process := launch.process():
            processes.kill([process])
        if self._child:
            self._child.poll()
        with suppress(OSError):  # Stopping must work on a full disk too.
            replace(launch, ready=False).write()
        return _postgres(launch).stop() or process is not None

    def _discard(self) -> None:
        self._record.unlink(missing_ok=True)
        remove_abandoned(self._record)

    def _last_words(self) -> str:
        with suppress(OSError):
            for line in reversed(self.log.read_text(errors="replace").splitlines()):
                if "Error" in line or "error" in line:
                    return f" ({line.strip()[:300]})"
        return ""


def _postgres(launch: Launch) -> Postgres:
    return Postgres(Path(launch.database))


def _is_whole(launch: Launch) -> bool:
    """PostgreSQL answers from open files for a while after its folder is deleted."""
    return launch.process() is not None and _postgres(launch).folder.exists()


def _endpoint(launch: Launch) -> Endpoint:
    return Endpoint(f"http://{LOOPBACK}:{launch.port}", launch.key)


async def _answers(launch: Launch) -> bool:
    """Hindsight's health check includes its database."""
    try:
        status, _ = await HindsightTransport().send(_endpoint(launch), "/health", 1.5)
    except OSError:
        return False
    return status == 200
