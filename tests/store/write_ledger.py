"""Write a ledger with one of everything, for later versions to open.

python -m tests.store.write_ledger VERSION
"""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.rig import install, instant_model
from bot.checks.types import Check
from bot.memory import editing, forgetting, policy
from bot.memory.details import all_details
from bot.memory.imports import plans
from bot.memory.imports.files import read_import
from bot.memory.records import Scope, Viewer
from bot.review import records
from bot.slack.connection.payloads import Origin, Request
from bot.store import inbox
from bot.store.tables import PostRow
from tests.fakes.clock import SimulatedClock
from tests.fakes.forges import FakeGitHub
from tests.fakes.groq import FakeGroq
from tests.harness.changes import added, evaluating, flagging, printing
from tests.harness.office import ADA, GRACE, inside, open_office

LEDGERS = Path(__file__).with_name("ledgers")
GUIDELINES = read_import(b"- Always write tests.\n", "AGENTS.md", Scope())


def contents(db, reviews):
    """What a user can see of a ledger."""
    seen = {
        "memories": [file.as_json() for file in all_details(db, Viewer(all_private=True))],
        "reviews": [records.load_review(db, number + 1).as_json() for number in range(reviews)],
        "policies": [policy.team(db).model_dump(), policy.channel(db, "C1").model_dump()],
    }
    return json.loads(json.dumps(seen))


async def fill(office, github):
    await office.accept((await office.review(printing())).findings[0])
    await office.teach("Forgotten.")
    await office.change(forgetting.forget, "M2")
    await office.teach(
        "No sleeping.", paths=["jobs/**"], check=Check("python", "sleep($$$)"), rationale="Slow."
    )
    await office.change(editing.edit, "M3", "Inject the clock ☂.", by=GRACE)
    await office.teach("Ours alone.", "incident", by=inside("G1"))
    await office.change(plans.apply, GUIDELINES, restore=True)
    await office.reject(
        (await office.review(printing("scripts/a.py"))).findings[0], "other", "Fine in scripts."
    )
    url = github.set_pull("acme/pay", 1, before={}, after={"a.py": "tmp = 1\n", "b.py": "eval(x)\n"})
    await office.reject((await office.review(url)).findings[-1])
    await office.reject((await office.review(added("c.py", "tmp = 2"))).findings[0])
    await office.review(url)
    await office.review(added("jobs/d.py", "tmp = sleep(1)") + evaluating(), channel="C1", thread="1.000001")
    await office.ledger.write(lambda db: db.add(PostRow(key="summary:6", channel="C1", ts="1.000001")))
    await office.ledger.write(policy.configure, "C1", {"repo": "acme/pay", "forgetters": ["U1"]}, ADA, True)
    request = Request(key="command:1", route="command", user="U1", origin=Origin(channel="C1"), text="help")
    await office.ledger.write(
        inbox.add, [inbox.Job(request.key, "request", "U1", request.model_dump())], office.clock.now()
    )
    return await office.ledger.read(contents, 6)


async def main(version):
    async with install(None) as env, FakeGroq(flagging("tmp")) as groq, FakeGitHub() as github:
        async with open_office(
            env | instant_model(groq) | {"GITHUB_API_URL": github.url}, SimulatedClock(auto=False)
        ) as office:
            seen = await fill(office, github)
        with closing(sqlite3.connect(Path(env["PRECEDENT_HOME"], "ledger.db"))) as ledger:
            (LEDGERS / f"{version}.sql").write_text("\n".join(ledger.iterdump()) + "\n", encoding="utf-8")
    (LEDGERS / f"{version}.json").write_text(json.dumps(seen, indent=1) + "\n")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
