"""Undo, Replace and mutes do what their buttons say, and no more."""

import pytest

from bot.errors import NotAllowed
from bot.memory import editing, memories
from bot.memory.drafts import Draft
from bot.memory.records import Scope
from bot.upkeep import tending
from tests.harness.changes import added, printing
from tests.harness.office import GRACE, REPO


async def test_only_its_author_can_undo_a_rule_and_only_until_a_teammate_touches_it(office):
    ada, grace = office.caller(), office.caller(GRACE)
    for text in ("Use UTC.", "Use cents."):
        await office.teach(text)
    with pytest.raises(NotAllowed, match="Only Ada"):
        await tending.act(grace, "withdraw", "M1")
    with pytest.raises(NotAllowed, match="Only Ada"):
        await memories.settle_twin(grace, "M1", "M2", "confirm")
    await memories.edit(grace, "M1", "Store UTC.", None, None)
    with pytest.raises(NotAllowed, match="Grace has since"):
        await tending.act(ada, "withdraw", "M1")
    await tending.act(ada, "withdraw", "M2")
    assert (list(await office.memories()), await memories.removed_by(grace, "M2")) == (["M1"], "Ada <U1>")


async def test_replace_keeps_the_stored_rule_s_scope(office):
    await office.teach("Use UTC.")
    await office.teach("Store times in UTC.", repo=REPO, language="go")
    kept = await memories.settle_twin(office.caller(), "M2", "M1", "replace")
    assert (kept.id, kept.text, kept.scope) == ("M1", "Store times in UTC.", Scope())


async def test_muting_twice_makes_one_mute_and_disabling_it_lifts_older_copies(office):
    assert {(await office.teach("Mute logging.", "mute", repo=REPO)).id for _ in range(2)} == {"M1"}
    copy = Draft("Mute logging.", "mute", Scope(REPO), kind="logging")
    await office.ledger.write(editing.insert, [copy], "ada", office.clock.now())
    await tending.act(office.caller(), "disable", "M1")
    assert (await office.review(printing())).findings[0].state == "open"


async def test_a_new_mute_names_the_rule_that_keeps_its_findings_visible(cli):
    await cli("review", "-", stdin=printing())
    await cli("feedback", "F1", "accept")
    assert "`precedent memory disable M1`" in (await cli("teach", "Mute logging.", "--type", "mute")).out


async def test_accepting_again_stores_something_once_the_first_memory_is_forgotten(office):
    [finding] = (await office.review(printing())).findings
    await tending.act(office.caller(), "forget", (await office.accept(finding)).created.id)
    assert (await office.accept(finding)).created.id == "M2"


async def test_an_exception_covers_its_findings_folders_and_no_others(office):
    folders = ["a,b", "[id]", "#x", "{c}"]
    review = await office.review("".join(added(f"{folder}/m.py", "print(1)") for folder in folders))
    scope = (await office.reject(review.findings[0], note="Fine here.", whole_group=True)).created.scope
    covered = [name for name in (*folders, "a", "b", "i", "c") if scope.covers_file(f"{name}/n.py", "python")]
    assert covered == folders


async def test_a_rule_stops_applying_at_its_end_date_until_someone_keeps_it(office):
    await office.teach(
        "Freeze the schema.", until=office.clock.now().replace(year=office.clock.now().year + 1)
    )
    assert (await office.memories())["M1"].guides
    office.clock.advance(days=370)
    assert (await office.review(printing())).report.in_scope == 0
    await tending.act(office.caller(), "keep", "M1")
    assert (await office.memories())["M1"].guides
