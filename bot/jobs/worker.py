"""Running the ledger's jobs through DBOS queues, shared with any other `serve` process."""

import asyncio
import logging
import secrets
import sqlite3
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Protocol, TypeVar

from dbos import DBOS, DBOSConfig, SetEnqueueOptions, SetWorkflowID
from dbos import error as dbos_errors
from filelock import FileLock, Timeout
from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import Session

from bot.errors import Unavailable
from bot.logs import tagged
from bot.services import Services, private_file
from bot.store import inbox, state
from bot.store.inbox import Job, Kind
from bot.store.ledger import Ledger, sqlite_url

# Which queue each kind of job waits in, and which jobs may start.


@dataclass(frozen=True, slots=True)
class Queue:
    name: str
    """Stored by DBOS with each waiting job."""
    workers: int
    """How many of its jobs one process runs at once."""
    per_lane: int = 1
    """With 1, a lane's jobs run in the order that they fall due, across all processes."""
    retry_keeps_turn: bool = True
    """Whether the rest of such a lane waits for a job that failed and will be tried again."""
    poll_seconds: float = 0.25


# No two kinds share a queue, so none waits behind another, and a process takes only what it can handle.
QUEUES: Mapping[Kind, Queue] = {
    # A message that Slack will not take must not freeze a person's buttons for minutes.
    "request": Queue("actions", workers=8, retry_keeps_turn=False),
    "review": Queue("reviews", workers=16, per_lane=4),
    "talk": Queue("talk", workers=8),
    "pull": Queue("pulls", workers=8, poll_seconds=2),
    "digest": Queue("digests", workers=1, poll_seconds=2),
    "learn": Queue("learning", workers=1, poll_seconds=2),
    "watch": Queue("watching", workers=2, poll_seconds=2),
}


def startable(db: Session, kinds: Collection[Kind], now: datetime) -> list[Job]:
    """The due jobs of these kinds, with only the first from each ordered lane.

    DBOS orders a partition by a time in whole seconds on older SQLite, and its priority is too small for one.
    """
    due = [job for job in inbox.due(db, now) if job.kind in kinds]
    retries = [job for job in inbox.retrying(db) if job.kind in kinds and QUEUES[job.kind].retry_keeps_turn]
    first = {(job.kind, job.lane): job.key for job in reversed(retries + due)}
    return [job for job in due if QUEUES[job.kind].per_lane > 1 or first[job.kind, job.lane] == job.key]


# Knowing which other `serve` processes have died, so that their work can be taken over.


BEAT_SECONDS = 3.0
_SILENT_SECONDS = 25.0


class Peers:
    """Each process counts up in the ledger. Peers time a stall themselves, so clocks need not agree."""

    def __init__(self, ledger: Ledger, home: Path) -> None:
        self.me = secrets.token_hex(6)
        self._ledger = ledger
        self._folder = home / "workers"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        # The kernel frees this lock on death, which spares a restart on the same machine the wait.
        self._alive = FileLock(self._folder / self.me, mode=0o600, thread_local=False)
        self._alive.acquire()
        self._last_change: dict[str, tuple[int, float]] = {}
        self._last_beat = time.monotonic()

    async def beat(self) -> list[str]:
        """Returns the peers that are dead."""

        def count_up(beats: dict[str, Any]) -> dict[str, int]:
            beats[self.me] = beats.get(self.me, 0) + 1
            return dict(beats)

        beats = await self._ledger.write(state.update, "workers", count_up)
        now = time.monotonic()
        # If this process could not reach the ledger for a while, perhaps nobody could.
        earlier = self._last_change if now - self._last_beat < _SILENT_SECONDS / 2 else {}
        self._last_beat = now
        self._last_change = {
            peer: earlier[peer] if peer in earlier and earlier[peer][0] == count else (count, now)
            for peer, count in beats.items()
        }
        return [
            peer
            for peer, (count, since) in self._last_change.items()
            if peer != self.me and (count < 0 or now - since > _SILENT_SECONDS or self._died_here(peer))
        ]

    async def bury(self, dead: list[str]) -> None:
        def remove(beats: dict[str, Any]) -> None:
            for peer in dead:
                beats.pop(peer, None)

        await self._ledger.write(state.update, "workers", remove)
        for peer in dead:
            (self._folder / peer).unlink(missing_ok=True)

    async def resign(self) -> None:
        """Tell the others to take over at once."""
        await self._ledger.write(state.update, "workers", lambda beats: beats.update({self.me: -1}))

    def _died_here(self, peer: str) -> bool:
        if (self._folder / peer).exists():
            with suppress(Timeout), FileLock(self._folder / peer, blocking=False, mode=0o600):
                return True
        return False


_log = logging.getLogger(__name__)
_T = TypeVar("_T")

_VERSION = "1"
"""DBOS ties work to this. The workflow only names a job in the ledger, so releases can share it."""
_MOST_FAILURES = 12
_LONGEST_PAUSE = 300
_QUEUE_FAILED = (Unavailable, dbos_errors.DBOSException, SQLAlchemyError)


class Handler(Protocol):
    async def run(self, job: Job) -> datetime | None:
        """Must be safe to repeat. Returns a time to be run again at, or raises `Unavailable` for a retry."""

    async def abandon(self, job: Job) -> None:
        """Tell whoever is waiting that the job will not be done."""


class Worker:
    """Runs the kinds of job that it has handlers for. The others wait for a process that has."""

    def __init__(self, services: Services, handlers: Mapping[Kind, Handler]) -> None:
        self._services, self._handlers = services, handlers
        self._peers = Peers(services.ledger, services.settings.home)
        self._woken = asyncio.Event()
        self._draining = False
        self._running = 0
        self._workflow: Callable[[str, int], Coroutine[Any, Any, None]]
        services.ledger.listeners["job"] = self._woken.set

    async def start(self) -> None:
        await self._peers.beat()
        DBOS(config=self._config())

        @DBOS.workflow(name="job", max_recovery_attempts=None)
        async def job(key: str, attempt: int) -> None:
            await self._work(key, attempt)

        self._workflow = job
        queues = [QUEUES[kind] for kind in self._handlers]
        DBOS.listen_queues([queue.name for queue in queues])
        DBOS.launch()
        # DBOS gives its logger a plain-text handler of its own.
        logging.getLogger("dbos").handlers.clear()
        logging.getLogger("dbos").propagate = True
        for queue in queues:
            await DBOS.register_queue_async(
                queue.name,
                worker_concurrency=queue.workers,
                partition_concurrency=1 if queue.per_lane == 1 else None,
                partition_worker_concurrency=None if queue.per_lane == 1 else queue.per_lane,
                polling_interval_sec=queue.poll_seconds,
            )

    async def run_forever(self) -> None:
        await asyncio.gather(self._dispatch(), self._watch_peers())

    async def drain(self, seconds: float) -> None:
        """Finish what ends in time, and hand back the rest. The process must exit straight after."""
        # DBOS.destroy would shut the loop's threads under the jobs still running, and so fail them for good.
        self._draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._running:
                    await asyncio.sleep(0.05)
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(self._peers.resign(), 2)

    async def prune(self, before: datetime) -> None:
        while old := await DBOS.list_workflows_async(
            status="SUCCESS", end_time=before.isoformat(), limit=500, load_input=False, load_output=False
        ):
            await DBOS.delete_workflows_async([workflow.workflow_id for workflow in old])

    def _config(self) -> DBOSConfig:
        url = self._services.ledger.url
        if self._services.ledger.is_sqlite:
            path = private_file(self._services.settings.home / "queue.db")
            with closing(sqlite3.connect(path, timeout=30)) as connection:
                connection.execute("PRAGMA journal_mode=WAL")
            url = sqlite_url(path)
        return {
            "name": "precedent",
            "system_database_url": url.render_as_string(hide_password=False),
            "application_version": _VERSION,
            "executor_id": self._peers.me,
            "log_level": "WARNING",
        }

    async def _dispatch(self) -> None:
        """Put every due job on its queue. DBOS runs a workflow id once, however often it is put there.

        Jobs wait in the ledger: a delay or a debounce kept by DBOS would be lost with `queue.db`.
        """
        sent: set[str] = set()
        while not self._draining:
            self._woken.clear()
            try:
                due = await self._services.ledger.read(startable, self._handlers, self._services.clock.now())
                jobs = {f"{job.key}#{job.attempt}": job for job in due}
                sent &= jobs.keys()
                for workflow_id in (key for key in jobs if key not in sent):
                    job = jobs[workflow_id]
                    queue = QUEUES[job.kind].name
                    with SetWorkflowID(workflow_id), SetEnqueueOptions(queue_partition_key=job.lane):
                        await DBOS.enqueue_workflow_async(queue, self._workflow, job.key, job.attempt)
                    sent.add(workflow_id)
                    DBOS.wake_queue(queue)
            except _QUEUE_FAILED as error:
                _log.warning("jobs are waiting, since the queue failed: %s", error)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), 1)

    async def _watch_peers(self) -> None:
        while not self._draining:
            try:
                if dead := await self._peers.beat():
                    taken = await DBOS.recover_workflows_async(dead)
                    await self._peers.bury(dead)
                    _log.info("took over %d jobs from %d stopped processes", len(taken), len(dead))
            except _QUEUE_FAILED as error:
                _log.warning("could not check on the other processes: %s", error)
            await asyncio.sleep(BEAT_SECONDS)

    async def _work(self, key: str, attempt: int) -> None:
        if self._draining:
            # Left pending under this process's name, it is taken over with the rest.
            await asyncio.Event().wait()
        ledger = self._services.ledger
        self._running += 1
        try:
            if job := await _insisting(lambda: ledger.read(inbox.load, key, attempt)):
                with tagged(job=job.kind):
                    again_at, failed = await self._attempt(job)
                await _insisting(lambda: ledger.write(inbox.conclude, job, again_at, failed))
                # DBOS frees the lane just after this returns. Without a nudge the next job waits for a poll.
                for delay in (0.01, 0.05):
                    asyncio.get_running_loop().call_later(delay, DBOS.wake_queue, QUEUES[job.kind].name)
        finally:
            self._running -= 1

    async def _attempt(self, job: Job) -> tuple[datetime | None, bool]:
        """Retries go through the ledger, since a retrying DBOS step keeps its worker while it waits."""
        if (handler := self._handlers.get(job.kind)) is None:
            # Release 0.1.0 queued digests among requests. The next attempt goes to the job's own queue.
            return job.due_at, False
        try:
            return await handler.run(job), False
        except Unavailable as error:
            _log.warning("job failed on try %d: %s", job.failures + 1, error)
            if job.failures + 1 < _MOST_FAILURES:
                pause = timedelta(seconds=min(2**job.failures, _LONGEST_PAUSE))
                return self._services.clock.now() + pause, True
        except Exception:  # noqa: BLE001
            # A defect must end in a message to the person and a log line, never in silence.
            _log.exception("job failed unexpectedly")
        try:
            await handler.abandon(job)
        except Exception:  # noqa: BLE001
            _log.exception("could not report a failed job")
        return None, True


async def _insisting(step: Callable[[], Awaitable[_T]]) -> _T:
    while True:
        try:
            return await step()
        except Unavailable as error:
            _log.warning("waiting for the ledger: %s", error)
            await asyncio.sleep(1)
