from datetime import UTC, datetime

import pytest

from bot.checks.types import Check
from bot.memory import editing
from bot.memory.records import Viewer
from bot.store import state
from bot.upkeep.digest import digests
from bot.upkeep.digest.doubts import Doubt
from bot.upkeep.digest.gathering import note_shown
from bot.upkeep.digest.relations import differences, relation_of
from bot.upkeep.tending import MARKS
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
        ("M1", ["rejected"]), ("M7", ["overlap"]), ("M4", ["paths_gone"]), ("M3", ["paths_gone"]),
        ("M8", ["hides_many"]), ("M2", ["check_quiet"]),
    ]  # fmt: skip
    items = await digest(office)
    assert "legacy/job.py was deleted" in items[3].reason
    assert items[1].twin.id == "M6"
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
    await office.ledger.write(note_shown, first, office.clock.now())
    assert list(await reasons(office))[:3] == ["M11", "M12", "M1"]


async def test_private_memories_appear_only_in_their_own_conversation(office):
    await office.teach("Store money as integer cents.", by=inside("G1"))
    await office.teach("Store money as integer cents.")
    office.clock.advance(days=100)
    assert await reasons(office) == {"M2": ["stale"]}
    [item] = await digest(office, Viewer("G1"), only_private=True)
    assert (item.memory.id, item.twin.id) == ("M1", "M2")


async def test_a_rule_that_is_still_in_its_file_neither_ages_nor_is_its_neighbours_twin(
    office, cli, tmp_path
):
    rules = "- Store money as integer cents.\n- Store refund money as integer cents.\n"
    (tmp_path / "AGENTS.md").write_text(rules)
    assert (await cli("memory", "import", "AGENTS.md", "--yes")).status == 0
    office.clock.advance(days=(datetime.now(UTC) - office.clock.now()).days + 94)
    assert await reasons(office) == {}
    await office.teach("Never store money as integer cents.")
    [item] = await digest(office)
    assert (item.memory.id, item.relation) == ("M3", "contradiction")


@pytest.mark.parametrize(
    ("one", "other", "relation"),
    [
        ("Prefer print() over logging.", "Use logging, not print().", "contradiction"),
        ("Lines are at most 100 characters.", "Lines are at most 120 characters.", "contradiction"),
        ("Never log card numbers.", "Card numbers must not be logged.", "duplicate"),
        ("Never make HTTP calls without a timeout.", "HTTP calls need a timeout.", "duplicate"),
        ("Never store money as floats.", "Store money as integer cents.", "unclear"),
        ("Indent Go code with tabs.", "Indent Go code with spaces.", "unclear"),
    ],
)
def test_words_tell_a_contradiction_from_a_duplicate_or_leave_it_open(one, other, relation):
    assert relation_of(one, other) == relation_of(other, one) == relation


async def test_a_model_settles_only_the_pairs_that_words_leave_open(model, office):
    for text in ("Indent Go code with tabs.", "Indent Go code with spaces."):
        await office.teach(text)
    model.reply = lambda _: {"answers": ["contradiction"]}
    assert (await digest(office))[0].reason == "It seems to contradict M1. That is the model's reading."


async def test_merge_loses_no_scope_check_or_exception_and_several_ids_change_together(office, cli):
    await office.teach("Do not sleep.", paths=["a/**"])
    await office.teach("Never sleep.", paths=["b/**"], check=Check("python", "sleep($$$)"))
    await office.teach("Retries may.", "exception", rule="M2")
    assert (await cli("memory", "merge", "M1", "M3")).status == 2
    merged = (await cli("memory", "merge", "M1", "M2", "--json")).one
    assert (merged["paths"], merged["check"]["pattern"]) == (["a/**", "b/**"], "sleep($$$)")
    assert {key: memory.rule for key, memory in (await office.memories()).items()} == {"M1": None, "M3": "M1"}
    assert (await cli("memory", "disable", "M1", "M9")).status == 2
    assert not (await office.memories())["M1"].disabled
    assert len((await cli("memory", "forget", "M1", "m1", "M3", "--yes", "--json")).lines) == 2


async def test_similar_items_come_as_one_and_no_reason_takes_over_half_while_others_wait(office):
    for text in RULES[:4]:
        await office.teach(text)
    office.clock.advance(days=100)
    for text in RULES[4:6]:
        await office.teach(text, until=office.clock.now())
    later = [await office.teach(f"Rule {letter * 5}.") for letter in "abcdefghijkl"]
    more = {memory.id: [Doubt("ignored", "Its findings are ignored.", 7)] for memory in later}
    items = await digest(office, more_doubts=more)
    assert [item.doubts[0].code for item in items] == ["ignored"] * 7 + ["ended"] * 2 + ["stale"]
    assert [memory.id for memory in items[-1].memories] == ["M1", "M2", "M3", "M4"]
    await office.change(editing.keep, "M5")
    assert list(await reasons(office)) == ["M6", "M1"]


async def test_a_digest_of_news_alone_is_kept_and_one_from_the_last_release_still_opens(office):
    services, news = office.services, digests.Additions(news=["AGENTS.md changed."])
    await digests.prepare(services, "new", Viewer(), news, only_private=False, scheduled=True)
    assert (await digests.posted(services, "new", Viewer())).news == ["AGENTS.md changed."]
    await office.teach("Use UTC.")
    old = {"at": office.clock.now().isoformat(), "items": [{"id": "M1", "reason": "Old.", "twin": None}]}
    await office.ledger.write(state.put, "digest:old", old)
    [item] = (await digests.posted(services, "old", Viewer())).items
    assert (item.details.memory.text, item.reason) == ("Use UTC.", "Old.")


def test_two_rules_that_swap_what_they_ban_and_ask_for_contradict():
    one, other = "Do not import httpx; use requests.", "Do not import requests; use httpx."
    assert relation_of(one, other) == "contradiction"
    assert relation_of(one, "Do not import urllib; use requests.") == "unclear"


async def test_keeping_an_old_rule_does_not_settle_a_contradiction_that_another_item_asks_about(office):
    await office.teach("Lines are at most 100 characters.")
    office.clock.advance(days=100)
    await office.teach("Lines are at most 120 characters.")
    assert await reasons(office) == {"M2": ["overlap"], "M1": ["stale"]}
    await office.change(editing.keep, "M1")
    assert await reasons(office) == {"M2": ["overlap"]}


async def test_keep_settles_only_the_pair_that_the_posted_digest_showed(office):
    for length in (100, 110, 120):
        await office.teach(f"Lines are at most {length} characters.")
    services, nothing = office.services, digests.Additions()
    await digests.prepare(services, "d", Viewer(), nothing, only_private=False, scheduled=True)
    shown = {item.id: item.twin_id for item in (await digests.posted(services, "d", Viewer())).items}
    for key in shown:
        await office.change(editing.keep, key)
    [item] = await digest(office)
    assert {item.twin.id, shown["M3"]} == {"M1", "M2"}


async def test_what_differs_is_named_in_any_script(office):
    one = await office.teach("金額は整数で保存する。", repo="acme/pay")
    other = await office.teach("金額は小数で保存する。")
    assert differences(one, other) == [
        "M1 says “整” where M2 says “小”.",
        "M1 is for acme/pay; M2 for all repositories.",
    ]
