import pytest

from bot.app import digests
from bot.app.memories import MARKS
from bot.checks.types import Check
from bot.memory import editing, hygiene
from bot.memory.records import Viewer
from tests.harness.changes import RULES, added, deleted, printing
from tests.harness.office import inside


async def digest(office, viewer=None, **options):
    services = office.services
    return await digests.items(services, viewer or Viewer(), office.clock.now(), **options)


async def reasons(office):
    return {item.memory.id: [doubt.code for doubt in item.doubts] for item in await digest(office)}


async def test_only_a_persons_confirmation_stops_ageing_and_age_deletes_nothing(office):
    for text, type_ in zip(
        RULES, ["convention", "convention", "convention", "convention", "incident", "decision"], strict=False
    ):
        await office.teach(text, type_)
    await office.change(MARKS["pin"], "M2")
    office.clock.advance(days=89)
    assert await reasons(office) == {}
    await office.change(editing.keep, "M3")
    await office.change(editing.snooze, "M4")
    assert "M1" in (await office.review(printing())).report.recalled
    office.clock.advance(days=1)
    assert await reasons(office) == {"M1": ["stale"]}
    assert "90 days" in (await digest(office))[0].reason
    office.clock.advance(days=30)
    assert list(await reasons(office)) == ["M1", "M4"]
    assert len(await office.memories()) == 6


@pytest.mark.slow
async def test_each_kind_of_evidence_is_given_most_doubtful_first_and_keep_clears_it(forge, office):
    await office.accept((await office.review(printing())).findings[0])
    await office.teach("Do not sleep.", check=Check("python", "sleep($$$)"))
    await office.teach("Legacy jobs are frozen.", paths=["legacy/**"])
    await office.teach("Thumbnails are made lazily.", repo="acme/pay", paths=["images/**"])
    await office.teach("Webhooks verify signatures.", repo="acme/pay", paths=["hooks/**"])
    await office.teach("Store money as integer cents, never as floats.")
    await office.teach("Store money as floats.", repo="acme/pay")
    await office.teach("Mute it.", "mute", kind="logging", repo="acme/web")
    forge.set_paths("acme/pay", ["hooks/a.py"])
    for _ in range(2):
        await office.reject((await office.review(printing())).findings[0], "other")
    await office.review(deleted("legacy/job.py"))
    for _ in range(20):
        await office.review(printing(), repo="acme/web")
    await office.index()

    assert list((await reasons(office)).items()) == [
        ("M1", ["rejected"]), ("M4", ["paths_gone"]), ("M3", ["paths_gone"]), ("M7", ["overlap"]),
        ("M8", ["hides_many"]), ("M2", ["check_quiet"]),
    ]  # fmt: skip
    items = await digest(office)
    assert "legacy/job.py was deleted" in items[2].reason
    assert items[3].twin.id == "M6"
    for item in items:
        await office.change(editing.keep, item.memory.id)
    assert await reasons(office) == {}


async def test_a_check_that_fires_or_a_path_seen_alive_is_not_doubted(office):
    await office.teach("Do not sleep.", paths=["jobs/**"], check=Check("python", "sleep($$$)"))
    for _ in range(20):
        await office.review(added("jobs/a.py", "x = 1"))
    await office.review(deleted("jobs/old.py"))
    await office.review(added("jobs/a.py", "sleep(1)"))
    assert await reasons(office) == {}


async def test_it_holds_ten_and_ignored_items_queue_behind_new_ones(office):
    for text in RULES:
        await office.teach(text)
        office.clock.advance(days=1)
    office.clock.advance(days=100)
    first = await digest(office)
    assert [item.memory.number for item in first] == list(range(1, 11))
    await office.ledger.write(hygiene.mark_shown, first, office.clock.now())
    assert list(await reasons(office))[:3] == ["M11", "M12", "M1"]


async def test_private_memories_appear_only_in_their_own_conversation(office):
    await office.teach("Store money as integer cents.", by=inside("G1"))
    await office.teach("Store money as integer cents.")
    office.clock.advance(days=100)
    assert await reasons(office) == {"M2": ["stale"]}
    [item] = await digest(office, Viewer("G1"), only_private=True)
    assert (item.memory.id, item.twin.id) == ("M1", "M2")
