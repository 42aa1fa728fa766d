"""What users stored with a release opens, whole, in this version."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import aiohttp
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from bot.diffs.stored import load_diff
from bot.learn.imports import plans
from bot.learn.imports.files import read_import
from bot.memory.records import Scope
from bot.review import deciding, records
from bot.slack.connection.payloads import Request
from bot.slack.surface import SlackSurface
from bot.store import inbox, schema
from bot.store.ledger import postgres_url
from tests.harness.changes import added, printing
from tests.harness.processes import Bot
from tests.store.write_ledger import GUIDELINES, LEDGERS, contents

# What 0.1.0 drew, which stays in Slack's history and in its waiting jobs.
RELEASED_HANDLERS = """
    accept again ask ask_page audit_read check_form command config_form confirm_check continue disable
    doubtful doubtful_page draft_check edit_form enable files files_page forget home home_author home_page
    home_repo home_search home_since home_sort home_type import import_cancel import_page import_undo keep
    learn_cancel learn_choose learn_page learn_save mark_all memory_all memory_page memory_part merge
    message miss_check miss_mend more muted muted_page not_relevant objection_form offer offer_check
    offer_form offer_try pick_repo pin posted_links proposed_decline proposed_reword proposed_save publish
    publish_now reaction reason reject_form remember_message remember_shortcut restore review_form run_audit
    run_digest run_miss_check run_offer_try run_try scope_form share shortcut snooze talk talk_pick
    talk_undo teach_form try twin undo unpin why why_page withdraw
"""
RELEASED_OPENERS = """
    / /config /teach edit offer_edit proposed_edit reject scope sheet stats_tables teach write_check
"""
RELEASED_PAINTERS = "card changed checked digest doubtful finding home miss muted proposed sheet tried"
# Old buttons that would erase or overwrite, and the new button that each offers.
ASKS_FIRST = {"confirm_check": "Confirm check", "forget#twin": "Forget M7"}


def assert_holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value)
    elif isinstance(then, list):
        for item, value in zip(now, then, strict=True):
            assert_holds(item, value)
    else:
        assert now == then


def load_into_postgres(dump, address):
    """The dump's rows, in the schema that its release had."""
    engine = create_engine(postgres_url(address))
    with closing(sqlite3.connect(":memory:")) as source, engine.begin() as target:
        source.executescript(dump)
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(schema.MIGRATIONS))
        command.upgrade(config, source.execute("SELECT version_num FROM alembic_version").fetchone()[0])
        tables = {name for (name,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        for table in tables - {"alembic_version", "sqlite_sequence"}:
            rows = source.execute(f'SELECT * FROM "{table}"')
            columns = [column[0] for column in rows.description]
            names, slots = ", ".join(f'"{name}"' for name in columns), ", ".join(["%s"] * len(columns))
            for row in rows:
                # Given text, PostgreSQL reads each value as its column's type.
                values = tuple(None if value is None else str(value) for value in row)
                target.exec_driver_sql(f'INSERT INTO "{table}" ({names}) VALUES ({slots})', values)
            if "id" in columns:
                sequence = f"pg_get_serial_sequence('{table}', 'id')"
                target.exec_driver_sql(f'SELECT setval({sequence}, max(id)) FROM "{table}"')
    engine.dispose()


@pytest.fixture(params=sorted(path.stem for path in LEDGERS.glob("*.sql")))
def release(request, env, either_database):
    home = Path(env["PRECEDENT_HOME"])
    home.mkdir()
    dump = (LEDGERS / f"{request.param}.sql").read_text(encoding="utf-8")
    if address := env.get("PRECEDENT_DATABASE_URL"):
        load_into_postgres(dump, address)
    else:
        with closing(sqlite3.connect(home / "ledger.db")) as ledger:
            ledger.executescript(dump)
    return json.loads((LEDGERS / f"{request.param}.json").read_text())


async def test_a_released_ledger_opens_whole_and_goes_on_working(release, opening):
    office = await opening()
    with office.ledger.transaction(write=False) as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.whole()) == []
    assert_holds(await contents(office, len(release["reviews"])), release)
    assert (
        load_diff((await office.ledger.read(records.stored_diff, 1)).content).files[0].path == "app/users.py"
    )
    assert (
        Request.model_validate((await office.ledger.read(inbox.load, "command:1", 0)).payload).text == "help"
    )

    review = await office.review(printing() + printing("scripts/b.py") + added("jobs/e.py", "sleep(2)"))
    assert [(f.memory_ids, f.muted_by) for f in review.findings] == [
        (("M3",), None),
        (("M1",), None),
        (("M1",), "M6"),
    ]
    for file in (GUIDELINES, read_import(b'{"text": "Forgotten."}', "old.jsonl", Scope())):
        assert (await office.change(plans.apply, file, restore=True)).changes == 0
    await office.change(deciding.undo, "F1")
    assert "M1" not in await office.memories()


async def test_every_released_button_and_form_still_has_a_route(slack, opening):
    office = await opening(**slack.env)
    async with aiohttp.ClientSession() as session:
        surface = SlackSurface(office.services, session)
        await surface.close()
    routes = surface.requests.workspace.routes
    assert set(RELEASED_HANDLERS.split()) <= routes.handlers.keys()
    assert set(RELEASED_OPENERS.split()) <= routes.openers.keys()
    assert set(RELEASED_PAINTERS.split()) <= routes.painters.keys()


async def press(slack, action_id, value):
    """A button that an earlier release left on a message."""
    label = {"type": "plain_text", "text": "Old"}
    button = {"type": "button", "text": label, "action_id": action_id, "value": value}
    message = slack.say("C1", {"text": "Old", "blocks": [{"type": "actions", "elements": [button]}]})
    await slack.click(message, "Old")


async def test_a_released_ledger_runs_its_waiting_job_and_answers_old_buttons(release, slack, forge, env):
    guidelines = slack.add_file("STYLE.md", b"- Pin every image.\n- Keep views thin.\n", "U1")
    upload = json.dumps([guidelines["id"], "acme/pay"])
    async with Bot(slack, env) as bot:
        await slack.message("I review code", to="U1")
        for action_id, value, answer in (
            ("accept", "F8", "Accepted by ada"),
            ("undo", "F8|U1", "Accept remembers"),
            ("not_relevant", "F8", "Rejected by ada (not relevant)"),
            ("why", "R6", "Inject the clock"),
            ("muted_page#back", "0|R6", "jobs/d.py:1"),
            ("disable", "M9|muted:R6:0", "muted in R6"),
            ("files", "R6", "R6"),
            ("files_page#back", "0|R6", "R6"),
            ("memory_page#back", "0|tests", "M5: Always write tests."),
            ("confirm_check", 'M3|checked:M3|["wait($A | $B)", null, "python"]', "wait($A | $B)"),
            ("pin", "M3|card:M3", "pinned"),
            ("disable", "M5|card:M5", "disabled"),
            ("enable", "M5|card:M5", "Always write tests."),
            ("import_page#back", f"0|{upload}", "Keep views thin."),
            ("import", upload, "imported STYLE.md: 2 new memories"),
            ("twin#both", "M5|M1|both", "Remembered as M5"),
            ("forget#twin", "M7|card:M7", "M7 is gone"),
        ):
            mark = slack.mark()
            await press(slack, action_id, value)
            if verb := ASKS_FIRST.get(action_id):
                await slack.click(await slack.message("from an earlier release", after=mark), verb)
            await slack.message(answer, after=mark)
        for action_id, value, shown in (
            ("reject", "F6", "Reject finding"),
            ("teach", "F6", "Teach Precedent"),
            ("sheet", "M3", "Memory M3"),
            ("sheet", "M9", "disabled"),
            ("write_check", "M3|checked:M3", "Check for M3"),
            ("scope", "M3|sheet:M3", "Scope of M3"),
            ("edit", "M3|card:M3", "Edit M3"),
        ):
            await press(slack, action_id, value)
            form = await slack.modal(text=shown)
        await slack.submit(form, {"text": "Pass the clock in."})
        await slack.message("Pass the clock in.")
    assert "Traceback" not in bot.log, bot.log
