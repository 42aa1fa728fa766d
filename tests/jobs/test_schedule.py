import asyncio
from datetime import UTC, datetime

import pytest

from bot.errors import Refused
from bot.jobs.digests import DigestJobs, digest_trigger, queue_if_due
from bot.jobs.timers import start_timers
from bot.memory import policy
from bot.store import inbox
from tests.harness.office import ADA, inside

FRIDAY = datetime(2026, 3, 27, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "due"),
    [
        ("0 9 * * mon", "03-30 08"),
        ("0 9 * * 1", "03-30 08"),
        ("0 9 * * 0", "03-29 08"),
        ("0 9 * * 7", "03-29 08"),
        ("0 9 * * 1-5", "03-30 08"),
        ("0 9 * * SAT,tue", "03-28 09"),
        ("0 9 * * fri-sun", "03-28 09"),
        ("0 9 1 * *", "04-01 08"),
    ],
)
def test_cron_means_what_it_does_in_a_crontab_in_the_chosen_zone(cron, due):
    fires = digest_trigger(cron, "Europe/London").get_next_fire_time(None, FRIDAY)
    assert f"{fires.astimezone(UTC):%m-%d %H}" == due


@pytest.mark.parametrize(
    ("cron", "zone", "setting"),
    [("weekly", None, "CRON"), ("0 9 * * 9", None, "CRON"), ("0 9 * * 1", "Mars/Base", "TIMEZONE")],
)
def test_a_bad_schedule_names_its_setting(cron, zone, setting):
    with pytest.raises(Refused, match=setting):
        digest_trigger(cron, zone)


async def test_each_period_is_queued_once_by_any_number_of_processes(either_database, opening):
    offices, trigger = [await opening(), await opening()], digest_trigger("0 9 * * mon", "UTC")

    async def queued_by(day):
        now = datetime(2026, *day, 9, tzinfo=UTC)
        await asyncio.gather(*(office.ledger.write(queue_if_due, trigger, now) for office in offices))
        return [job.key for job in await offices[0].ledger.read(inbox.due, now)]

    assert await queued_by((3, 27)) == await queued_by((3, 29)) == []
    assert await queued_by((3, 30)) == await queued_by((4, 5)) == ["digest:20260330T0900"]
    assert await queued_by((4, 29)) == ["digest:20260330T0900", "digest:20260427T0900"]


async def test_the_timer_queues_the_digest_when_its_trigger_fires(office):
    async def prune(before):
        pass

    scheduler = await start_timers(
        office.services, prune, digest_trigger("0 9 * * mon", "Asia/Tokyo"), digests=True
    )
    office.clock.advance(days=7)
    [job] = [job for job in scheduler.get_jobs() if "cron" in str(job.trigger)]
    assert f"{job.next_run_time:%a %H:%M %Z}" == "Mon 09:00 JST"
    job.modify(next_run_time=datetime.now(UTC))
    while not await office.ledger.read(inbox.due, office.clock.now()):
        await asyncio.sleep(0.01)
    scheduler.shutdown()


async def test_the_digest_goes_to_the_chosen_channel_else_the_first_and_to_each_private_conversation(office):
    posted = []

    class Poster:
        async def post(self, key, channel, *, only_private):
            posted.append((channel, only_private))

    await office.teach("Ours alone.", by=inside("G1"))
    for channel in ("C1", "C2"):
        await office.ledger.write(policy.note_public_channel, channel)
    jobs, job = DigestJobs(office.services, Poster()), inbox.Job("digest:1", "digest", "digest")
    await jobs.run(job)
    await office.ledger.write(policy.configure, "C3", {"digest_channel": "C3"}, ADA)
    await jobs.run(job)
    assert posted == [("C1", False), ("G1", True), ("C3", False), ("G1", True)]
