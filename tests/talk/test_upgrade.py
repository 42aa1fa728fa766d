"""Conversations that an earlier release left in the middle."""

import json
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from bot.store import schema
from bot.talk.intents import Intent
from tests.fakes.clock import SimulatedClock
from tests.harness.office import ADA
from tests.talk.chat import Chat


async def test_a_yes_still_answers_an_offer_whose_state_was_in_a_turns_text(env, opening):
    home, clock = Path(env["PRECEDENT_HOME"]), SimulatedClock(auto=False)
    home.mkdir()
    engine, at = create_engine(f"sqlite:///{home / 'ledger.db'}"), f"{clock.now():%F %T.%f}"
    with engine.begin() as ledger:
        config = Config(attributes={"connection": ledger})
        config.set_main_option("script_location", str(schema.MIGRATIONS))
        command.upgrade(config, "0005")
        intent = json.dumps(Intent(action="rule", text="Use UTC.").model_dump(exclude_defaults=True))
        ledger.exec_driver_sql(
            "INSERT INTO offer (channel, thread, person, intent, at) VALUES ('', 'thread', ?, ?, ?)",
            (ADA.signature, intent, at),
        )
        ledger.exec_driver_sql(
            "INSERT INTO turn (key, channel, thread, speaker, text, about, aside, at)"
            " VALUES ('old', '', 'thread', ?, ?, '[]', 0, ?)",
            [(ADA.signature, "Use UTC.", at), (None, "Offered: rule", at)],
        )
    engine.dispose()
    office = await opening(clock)
    await Chat(office).say("yes")
    assert [memory.text for memory in (await office.memories()).values()] == ["Use UTC."]
