"""Editing, forgetting, exporting and importing, on both databases."""

import json
from dataclasses import replace

import pytest

from bot.checks.types import Check
from bot.errors import Conflict, NotAllowed, Refused
from bot.learn.imports import plans
from bot.learn.imports.files import read_import
from bot.memory import editing, forgetting, memories
from bot.memory.actors import ALL_RIGHTS, Actor
from bot.memory.details import all_details, details_of
from bot.memory.markdown_export import as_markdown
from bot.memory.records import Scope, Viewer
from bot.store import schema
from bot.talk.questions.asking import ask
from bot.upkeep.tending import MARKS
from tests.harness.changes import added, claim, printing, saying
from tests.harness.office import ADA, GRACE, inside
from tests.harness.processes import files_holding

pytestmark = pytest.mark.usefixtures("either_database")


async def bring_in(office, text, name="AGENTS.md", by=ADA, **options):
    return await office.change(
        plans.apply, read_import(text.encode(), name, Scope(), **options), restore=True, by=by
    )


async def texts(office):
    return {key: memory.text for key, memory in (await office.memories()).items()}


async def exported(office):
    return [file.as_json() for file in await office.ledger.read(all_details, Viewer(all_private=True))]


def every_row(db):
    return str([db.connection().execute(table.select()).all() for table in schema.whole().tables.values()])


async def test_an_edit_keeps_its_history_and_a_rival_edit_is_refused(office):
    await office.teach("Use UTC.")
    await memories.edit(office.caller(GRACE), "M1", "Store UTC.", version=1)
    with pytest.raises(Conflict, match=r"Store UTC\."):
        await memories.edit(office.caller(), "M1", "Use local time.", version=1)
    edit = (await office.ledger.read(details_of, "M1", ADA)).history[-1]
    assert (edit.person, edit.before, edit.after) == (GRACE.signature, "Use UTC.", "Store UTC.")


async def test_forgetting_leaves_no_wording_anywhere(model, forge, office):
    url = forge.set_pull("acme/pay", 1, before={}, after={"a.py": "tmp = 1\n"})
    model.reply = saying(claim("a.py", 1, "tmp = 1", lesson="Zebras name their values."))
    await office.accept((await office.review(url)).findings[0])
    await office.review(added("a.py", "tmp = 1"))
    await office.change(
        editing.edit, "M1", "Quaggas name their values well, always.", rationale="Okapis said so."
    )
    await office.change(editing.set_check, "M1", Check("python", "tmp = $X"))
    model.reply = saying(
        claim(
            "b.py",
            1,
            "other = 1",
            message="Per M1, quaggas name their values well. This does not.",
            memory_ids=["M1"],
        )
    )
    quoting, checked = (await office.review(added("b.py", "other = 1") + added("c.py", "tmp = 2"))).findings[
        ::-1
    ]
    await office.reject(quoting)
    await office.reject(checked, note="Wombats may.")
    await office.index()

    for memory_id in ("M1", "M3"):
        await office.change(forgetting.forget, memory_id, by=GRACE)
    await office.index()
    stored = await office.ledger.read(every_row)
    assert "Grace" in stored
    for word in ("Zebras", "Quaggas", "Okapis", "Wombats"):
        assert word.lower() not in stored.lower()
        assert files_holding(office.services.settings.home, word) == []
    assert set(await office.services.index.stamps()) == {"M2", "M4"}
    plan = await bring_in(office, '{"text": "zebras name their values"}', "old.jsonl")
    assert (plan.forgotten, plan.saved) == (1, [])
    assert (await office.teach("Something new.")).id == "M5"


async def test_a_forget_holds_while_hindsight_is_down(opening, faulty_hindsight):
    office = await opening(HINDSIGHT_URL=faulty_hindsight.url)
    await office.accept((await office.review(printing())).findings[0])
    await office.index()
    faulty_hindsight.down()
    await office.change(forgetting.forget, "M1")
    faulty_hindsight.restore()
    assert "M1" in await office.services.index.stamps()
    assert (await office.review(printing())).report.recalled == []
    assert (await ask(office.caller(), "can I use print?")).memories == ()


async def test_rights_are_checked_but_authors_can_always_correct_their_own(office):
    await office.teach("Use UTC.")
    await office.teach("Ours alone.", by=inside("G1"))
    limited = frozenset({"write"})
    for how, arguments in (
        (forgetting.forget, ()),
        (editing.edit, ("No.",)),
        (editing.set_disabled, (True,)),
    ):
        with pytest.raises(NotAllowed):
            await office.change(how, "M1", *arguments, by=replace(GRACE, rights=limited))
        with pytest.raises(Refused, match="no memory M2"):
            await office.change(how, "M2", *arguments)
    await office.change(editing.edit, "M1", "Store UTC.", by=replace(ADA, rights=limited))
    await office.change(forgetting.forget, "M1", by=replace(ADA, rights=limited))
    assert list(await office.memories()) == ["M2"]


async def test_an_import_cannot_write_into_someone_elses_conversation(office):
    with pytest.raises(NotAllowed, match="its own conversation"):
        await bring_in(office, '{"text": "Planted.", "conversation": "G1"}', "rules.jsonl")


async def test_an_export_restores_whole_into_a_new_install(office, opening, tmp_path):
    await office.teach("Forgotten.")
    await office.change(forgetting.forget, "M1")
    await office.teach(
        "No sleeping.",
        repo="acme/pay",
        paths=["a/**"],
        check=Check("python", "sleep($$$)"),
        rationale="Slow.",
    )
    await office.teach("No sleeping.", repo="acme/pay", paths=["a/**"])
    await office.teach("Privé ☂", "incident", by=inside("G1"))
    await office.reject((await office.review(added("a/b/c.py", "sleep(1)"))).findings[0], note="Fine here.")
    await office.change(editing.edit, "M4", "Privé.", by=inside("G1", GRACE))
    for mark in ("pin", "snooze", "disable"):
        await office.change(MARKS[mark], "M3")
    before = await exported(office)

    other = await opening(PRECEDENT_HOME=str(tmp_path / "other"), PRECEDENT_DATABASE_URL="")
    lines = "\n".join(map(json.dumps, before))
    await bring_in(other, lines, "export.jsonl", by=Actor("root", Viewer(all_private=True), ALL_RIGHTS))
    assert [row | {"version": 0} for row in await exported(other)] == [row | {"version": 0} for row in before]
    assert (await other.review(added("a/b/c.py", "sleep(1)"))).findings[0].muted_by == "M5"
    assert (
        await bring_in(other, lines, "export.jsonl", by=Actor("root", Viewer(all_private=True), ALL_RIGHTS))
    ).changes == 0


async def test_guidelines_follow_their_file_and_respect_what_people_did_here(office):
    rules = [
        "Use UTC for every timestamp that we store.",
        "Never log card numbers.",
        "Prefer small functions.",
        "Always pin Docker images.",
    ]

    def page(*lines):
        return "# Rules\n\n" + "".join(f"- {line}\n" for line in lines)

    await bring_in(office, page(*rules))
    await bring_in(office, page("Always write tests."), location="docs/")
    assert (await office.memories())["M2"].source == "AGENTS.md:4"
    await office.change(forgetting.forget, "M3")
    await office.change(editing.edit, "M4", "Pin images by digest.")
    assert (await bring_in(office, page(*rules))).changes == 0

    await bring_in(office, page("Use UTC for every timestamp that we send.", *rules[2:]))
    assert await texts(office) == {
        "M1": "Use UTC for every timestamp that we send.",
        "M4": "Pin images by digest.",
        "M5": "Always write tests.",
    }
    assert (await bring_in(office, page(rules[0].replace("store", "send")))).changes == 0
    assert (
        await bring_in(office, as_markdown([*(await office.memories()).values()]), "EXPORT.md")
    ).changes == 0
    await bring_in(office, page(*rules))
    assert sorted((await texts(office)).values()) == sorted(
        [*rules[:2], "Pin images by digest.", "Always write tests."]
    )


@pytest.mark.parametrize(
    "row",
    [
        "not json",
        "[1]",
        '{"text": "A", "path": "src/**"}',
        '{"text": ""}',
        '{"text": "A", "type": "law"}',
        '{"text": "A", "language": "klingon"}',
        '{"text": "A", "type": "mute", "kind": "security"}',
        '{"text": "A", "check": {"language": "python", "pattern": "$A"}}',
    ],
)
def test_a_bad_row_is_reported_by_line_and_refuses_the_whole_file(row):
    with pytest.raises(Refused, match=r"Nothing was imported(.|\n)*Line 3: "):
        read_import(f'{{"text": "Fine."}}\n\n{row}\n'.encode(), "rules.jsonl", Scope())
