import asyncio
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import get_args

import pytest
from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from bot.errors import Unavailable
from bot.jobs.worker import QUEUES, Worker, startable
from bot.store import inbox
from bot.store.inbox import Job, Kind
from tests.fakes.clock import SimulatedClock
from tests.fakes.waiting import wait_for
from tests.harness.office import open_office

KINDS = get_args(Kind)


@pytest.fixture
def env(tmp_path):
    """No job here searches."""
    return {"PRECEDENT_HOME": str(tmp_path / "home")}


class Recorder:
    """Notes each job that starts. A job's payload may have it wait for `release`, or fail some times."""

    def __init__(self):
        self.started, self.abandoned, self.release = [], [], asyncio.Event()

    async def run(self, job):
        self.started.append(job.key)
        if job.payload.get("waits"):
            await self.release.wait()
        if job.failures < job.payload.get("fails", 0):
            raise Unavailable("down")

    async def abandon(self, job):
        self.abandoned.append(job.key)


@asynccontextmanager
async def working(office, kinds=KINDS):
    recorder = Recorder()
    worker = recorder.worker = Worker(office.services, dict.fromkeys(kinds, recorder))
    await worker.start()
    running = asyncio.create_task(worker.run_forever())
    try:
        yield recorder
    finally:
        recorder.release.set()
        await worker.drain(10)
        running.cancel()
        await asyncio.wait([running])
        # DBOS lends the loop its own threads, and ends them.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
        await asyncio.to_thread(DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=5)


async def add(office, *jobs):
    await office.ledger.write(inbox.add, jobs, office.clock.now())


async def ready(office, kinds=KINDS):
    return [job.key for job in await office.ledger.read(startable, kinds, office.clock.now())]


async def until(recorder, *keys):
    await wait_for(lambda: set(keys) <= set(recorder.started), 60, lambda: recorder.started)


async def finished(office, leaving=0):
    async def done():
        return await office.ledger.read(inbox.unfinished) == leaving

    await wait_for(done, 60, lambda: "jobs are left")


def test_every_kind_of_job_has_a_queue_of_its_own():
    assert len({QUEUES[kind].name for kind in KINDS}) == len(KINDS)


async def test_one_persons_clicks_conversation_and_reviews_do_not_wait_for_each_other(office):
    await add(
        office, *(Job(f"{kind}{n}", kind, "U1") for kind in ("talk", "request", "review") for n in "12")
    )

    assert await ready(office) == ["talk1", "request1", "review1", "review2"]
    assert await ready(office, ["talk"]) == ["talk1"]


async def test_a_job_due_later_starts_then_and_holds_up_nothing(either_database, office):
    later = office.clock.now() + timedelta(seconds=30)
    await add(office, *(Job(key, "pull", "pay#1", due_at=later) for key in ("push2", "push1")))
    office.clock.advance(29)
    assert await ready(office) == []

    await add(office, Job("reply", "pull", "pay#1"))
    assert await ready(office) == ["reply"]

    await office.ledger.write(inbox.conclude, Job("reply", "pull", "pay#1"), None, False)
    office.clock.advance(1)
    assert await ready(office) == ["push2"]


@pytest.mark.parametrize(("kind", "meanwhile"), [("talk", []), ("pull", []), ("request", ["second"])])
async def test_a_failed_event_keeps_its_turn_but_a_failed_click_does_not_block_others(
    office, kind, meanwhile
):
    first = Job("first", kind, "lane")
    await add(office, first, Job("second", kind, "lane"))

    await office.ledger.write(inbox.conclude, first, office.clock.now() + timedelta(seconds=4), True)

    assert await ready(office) == meanwhile
    office.clock.advance(4)
    assert await ready(office) == (meanwhile or ["first"])


@pytest.mark.slow
async def test_a_burst_runs_once_each_in_the_order_sent(either_database, office):
    jobs = [Job(secrets.token_hex(4), kind, "U1") for _ in range(8) for kind in ("request", "talk", "pull")]
    async with working(office) as recorder:
        await add(office, *jobs, *jobs)
        await finished(office)

    for kind in ("request", "talk", "pull"):
        sent = [job.key for job in jobs if job.kind == kind]
        assert [key for key in recorder.started if key in sent] == sent


@pytest.mark.slow
async def test_full_queues_of_long_work_leave_clicks_and_conversation_free(office):
    long = [
        Job(f"{kind}{n}", kind, f"U{n}", {"waits": True})
        for kind in ("review", "learn", "watch")
        for n in range(QUEUES[kind].workers + 2)
    ]
    room = len(long) - 6
    async with working(office) as recorder:
        await add(office, *long)
        await wait_for(lambda: len(recorder.started) >= room, 60, lambda: recorder.started)
        await add(office, Job("question", "talk", "U1", {"waits": True}))
        await until(recorder, "question")
        await add(office, Job("click", "request", "U1"), Job("push", "pull", "U1"))
        await until(recorder, "click", "push")

        assert len(recorder.started) == room + 3


@pytest.mark.slow
async def test_a_job_is_retried_and_its_sender_is_told_when_it_never_works(office):
    async with working(office) as recorder:
        await add(
            office, Job("flaky", "pull", "a", {"fails": 2}), Job("hopeless", "pull", "b", {"fails": 99})
        )

        async def all_done():
            office.clock.advance(300)
            office.ledger.listeners["job"]()
            return recorder.abandoned

        await wait_for(all_done, 60, lambda: recorder.started)

    assert (recorder.started.count("flaky"), recorder.started.count("hopeless")) == (3, 12)
    assert recorder.abandoned == ["hopeless"]


@pytest.mark.slow
async def test_a_process_leaves_the_kinds_that_it_cannot_handle_to_one_that_can(env, office):
    async def enqueue(recorder, queue, key):
        with SetWorkflowID(f"{key}#0"), SetEnqueueOptions(queue_partition_key="U1"):
            await DBOS.enqueue_workflow_async(queue, recorder.worker._workflow, key, 0)

    async with working(office):
        pass
    async with working(office, ["request"]) as partial:
        await add(office, Job("question", "talk", "U1"), Job("old digest", "digest", "U1"))
        # As another process would have, and as release 0.1.0 did.
        await enqueue(partial, "talk", "question")
        await enqueue(partial, "actions", "old digest")
        await wait_for(lambda: office.ledger.read(inbox.load, "old digest", 1), 60, str)
        await add(office, Job("click", "request", "U1"))
        await finished(office, leaving=2)
        assert (await DBOS.get_workflow_status_async("question#0")).status == "ENQUEUED"
        assert len(await DBOS.list_workflows_async()) == 3
    async with open_office(env, SimulatedClock(auto=False)) as other, working(other) as whole:
        await finished(other)

    assert (partial.started, sorted(whole.started)) == (["click"], ["old digest", "question"])
