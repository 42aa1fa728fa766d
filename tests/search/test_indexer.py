import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import httpx
import pytest

from bot.errors import Unavailable
from tests.search.team import LOGGING, OTHERS, TIMEOUTS, eventually


@asynccontextmanager
async def serving(team):
    task = asyncio.create_task(team.indexer.run_forever())
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


def stored(hindsight, team):
    """What Hindsight itself says that it holds."""
    reply = httpx.get(
        f"{hindsight.url}/v1/default/banks/{team.index.bank}/memories/list",
        headers={"Authorization": f"Bearer {hindsight.key}"},
        timeout=30,
    )
    return sorted(item["text"] for item in reply.json()["items"])


async def test_hindsight_holds_the_current_text_verbatim_and_nothing_forgotten(team, hindsight):
    edited, forgotten = await team.teach_all([LOGGING, TIMEOUTS])
    await team.sync()
    await team.edit(edited, "Log as JSON: `ünïcode` too.")
    await team.forget(forgotten)
    await team.forget(await team.teach("Never indexed."))

    await team.sync()

    assert stored(hindsight, team) == ["Log as JSON: `ünïcode` too."]
    assert await team.searchable(edited)


async def test_writes_wait_while_hindsight_is_down(team, faulty_hindsight):
    faulty_hindsight.down()
    memory = await team.teach(LOGGING)
    with pytest.raises(Unavailable, match="HINDSIGHT_URL"):
        await team.sync()

    faulty_hindsight.restore()
    await team.sync()

    assert await team.searchable(memory)


async def test_a_wiped_bank_degrades_one_review_and_any_process_heals_it(team, join, hindsight):
    await team.teach_all([LOGGING, TIMEOUTS])
    await team.sync()
    await team.index.drop()
    assert (await team.recall()).degraded

    await team.teach("Taught after the wipe.")
    await join(hindsight).sync()

    assert await team.converged()
    assert not (await team.recall()).degraded


@pytest.mark.parametrize("change", ["edit", "forget"])
async def test_a_slow_write_cannot_undo_a_later_change(team, join, hindsight, faulty_hindsight, change):
    memory = await team.teach(LOGGING)
    faulty_hindsight.hang(only=b"structured logging")
    slow = asyncio.create_task(team.sync())
    assert await asyncio.to_thread(faulty_hindsight.holding.wait, 30)
    other = join(hindsight)
    await (other.edit(memory, TIMEOUTS) if change == "edit" else other.forget(memory))
    await other.sync()

    faulty_hindsight.restore()
    await slow

    assert stored(hindsight, team) == ([TIMEOUTS] if change == "edit" else [])


async def test_a_dead_process_s_late_write_is_put_right(team, hindsight):
    edited, forgotten = await team.teach_all([LOGGING, "Soon forgotten."])
    before = list((await team.catalog.memories()).values())
    await team.edit(edited, TIMEOUTS)
    await team.forget(forgotten)
    await team.sync()
    await team.index.retain([*before, replace(before[0], id="M99")])

    await team.sync()

    assert stored(hindsight, team) == [TIMEOUTS]


async def test_a_stale_document_that_a_search_meets_is_replaced(team, hindsight):
    memory = await team.teach(LOGGING)
    before = list((await team.catalog.memories()).values())
    await team.edit(memory, TIMEOUTS)
    await team.sync()
    await team.index.retain(before)

    assert (await team.recall()).by_file[0][0].text == TIMEOUTS
    await team.sync()

    assert stored(hindsight, team) == [TIMEOUTS]


@pytest.mark.slow
async def test_processes_that_sync_at_once_leave_one_copy_of_each(team, join, hindsight):
    texts = [f"{text} ({lap})" for lap in range(2) for text in OTHERS]
    await team.teach_all(texts)

    await asyncio.gather(*(join(hindsight).sync() for _ in range(3)))

    assert stored(hindsight, team) == sorted(texts)
    assert await team.converged()


@pytest.mark.slow
async def test_one_write_does_not_wait_for_a_whole_import(team):
    imported = await team.teach_all([f"{text} ({lap})" for lap in range(6) for text in OTHERS])
    steps = asyncio.Queue()
    syncing = asyncio.create_task(team.sync(lambda *step: steps.put_nowait(step)))
    assert (await steps.get())[1] == len(imported)

    memory = await team.teach(LOGGING)
    await eventually(lambda: team.searchable(memory))

    assert not (await team.catalog.memories())[imported[-1]].indexed
    await syncing


async def test_a_document_that_hindsight_refuses_does_not_hold_up_the_rest(team):
    blank, good = await team.teach_all([" ", LOGGING])

    with pytest.raises(Unavailable, match=blank):
        await team.sync()

    assert await team.searchable(good)


async def test_memories_with_one_text_are_each_found(team):
    await team.teach_all([LOGGING] * 3)
    await team.sync()

    assert not (await team.recall()).degraded
    assert not team.index.doubted


async def test_rebuilding_indexes_only_the_live_memories(team):
    _, forgotten = await team.teach_all([LOGGING, TIMEOUTS])
    await team.forget(forgotten)
    await team.sync()
    steps = []

    await team.indexer.rebuild(lambda *step: steps.append(step))

    assert steps == [(1, 1)]
    assert await team.converged()


@pytest.mark.slow
async def test_a_serving_process_indexes_the_writes_of_others_and_heals_a_wipe(team, join, hindsight):
    other = join(hindsight)
    async with serving(team):
        memory = await other.teach(LOGGING)
        await eventually(lambda: other.searchable(memory))
        await other.index.drop()
        team.indexer.wake()
        await eventually(other.converged)

    assert stored(hindsight, team) == [LOGGING]


async def test_the_probe_passes_and_leaves_no_bank(team, hindsight):
    await team.index.probe()

    banks = httpx.get(
        f"{hindsight.url}/v1/default/banks", headers={"Authorization": f"Bearer {hindsight.key}"}, timeout=30
    )
    assert banks.is_success
    assert team.index.bank not in banks.text


@pytest.mark.parametrize(
    ("path", "key", "fix"), [("", "wrong", "HINDSIGHT_API_KEY"), ("/x", "", "HINDSIGHT_URL")]
)
async def test_the_probe_names_the_setting_to_fix(join, hindsight, path, key, fix):
    index = join(replace(hindsight, url=hindsight.url + path, key=key or hindsight.key)).index

    with pytest.raises(Unavailable, match=fix):
        await index.probe()
    assert not await index.healthy()


async def test_a_proxy_setting_does_not_divert_loopback_traffic(
    join, hindsight, faulty_hindsight, monkeypatch
):
    faulty_hindsight.down()
    for name, value in (("http_proxy", faulty_hindsight.url), ("no_proxy", ""), ("NO_PROXY", "")):
        monkeypatch.setenv(name, value)
    team = join(hindsight)
    memory = await team.teach(LOGGING)

    await team.sync()

    assert await team.searchable(memory)
