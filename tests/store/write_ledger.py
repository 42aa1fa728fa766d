"""Write a ledger with one of everything, for later versions to open.

python -m tests.store.write_ledger VERSION [--home FOLDER]
"""

import argparse
import asyncio
import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from pydantic_core import to_jsonable_python

from benchmarks.rig import add_server_options, install, instant_model
from bot.checks.by_name.derive import derive_check
from bot.checks.types import Check
from bot.learn import proposals
from bot.learn.imports import plans, undoing
from bot.learn.imports.files import read_import
from bot.memory import editing, forgetting, policy
from bot.memory.details import all_details
from bot.memory.drafts import Draft
from bot.memory.records import Scope, Viewer
from bot.review import records
from bot.slack.connection.payloads import Origin, Request
from bot.store import inbox
from bot.store.tables import PostRow
from bot.talk import offers
from bot.talk.intents import Intent
from bot.upkeep.audit import audits, trends
from bot.watch import watching
from tests.fakes.clock import SimulatedClock
from tests.fakes.forges import FakeGitHub
from tests.fakes.groq import FakeGroq
from tests.harness.changes import added, changed, claim, evaluating, flagging, printing, saying
from tests.harness.office import ADA, GRACE, REPO, inside, open_office

LEDGERS = Path(__file__).with_name("ledgers")
GUIDELINES = read_import(b"- Always write tests.\n", "AGENTS.md", Scope())
THREAD = "1.000001"


async def contents(office, reviews):
    """What a user can see of a ledger."""
    read, everyone = office.ledger.read, Viewer(all_private=True)
    offer = await offers.get(in_channel(office), 1) if await offers.waiting(in_channel(office), 1) else None
    seen = {
        "memories": [file.as_json() for file in await read(all_details, everyone)],
        "reviews": [(await read(records.load_review, number + 1)).as_json() for number in range(reviews)],
        "policies": [await read(policy.team), await read(policy.channel, "C1")],
        "proposals": await proposals.waiting(office.services, everyone),
        "watches": await watching.every(office.services),
        "audited": await read(trends.last_audit, REPO),
        "trends": await read(trends.trends),
        "offer": offer,
        "imports": await read(undoing.recent_imports),
    }
    return to_jsonable_python(seen)


def in_channel(office):
    return replace(office.caller(), channel="C1")


async def fill_basics(office, github):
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
    await office.review(added("jobs/d.py", "tmp = sleep(1)") + evaluating(), channel="C1", thread=THREAD)
    await office.ledger.write(lambda db: db.add(PostRow(key="summary:6", channel="C1", ts=THREAD)))
    await office.ledger.write(policy.configure, "C1", {"repo": "acme/pay", "forgetters": ["U1"]}, ADA)
    request = Request(key="command:1", route="command", user="U1", origin=Origin(channel="C1"), text="help")
    await office.ledger.write(
        inbox.add, [inbox.Job(request.key, "request", "U1", request.model_dump())], office.clock.now()
    )


async def fill_findings(office, groq):
    guarded = ["def refund(user):", "    require_admin(user)", "    pay(user)"]
    groq.reply = saying(
        claim("refunds.py", 2, guarded[1], kind="auth", severity="critical", message="Anyone can refund."),
        claim("share.py", 1, "n = count()", kind="bug", confidence=0.2, message="This may be stale."),
        claim("share.py", 2, "y = 1 / n", kind="bug", message="n can be 0.", replacement="y = 1 / max(n, 1)"),
    )
    review = await office.review(
        changed("refunds.py", guarded, guarded[::2]) + added("share.py", "n = count()", "y = 1 / n")
    )
    assert {(f.side, f.state, bool(f.replacement)) for f in review.findings} == {
        ("old", "open", False),
        ("new", "doubtful", False),
        ("new", "open", True),
    }


async def fill_upkeep(office, github):
    caller, rule = office.caller(), "Never call `datetime.utcnow()`."
    until = office.clock.now() + timedelta(days=36_500)
    await office.teach(rule, repo=REPO, check=derive_check(rule, "python"), until=until, said_by="Grace <U2>")
    quote = proposals.Quote(author="grace", text="Cents, please.")
    draft = Draft("Store money as integer cents.", scope=Scope(REPO))
    await proposals.propose(caller, proposals.Suggestion(draft=draft, support="asked twice", quotes=[quote]))
    github.set_files(REPO, {"stamp.py": "from datetime import datetime\nat = datetime.utcnow()\n"})
    await audits.audit(caller, await audits.from_mirror(office.services, caller.viewer, REPO))
    await watching.add(in_channel(office), REPO, status="high")
    intent = Intent(action="rule", text="Emails are sent from a queue.", scopes=[Scope(REPO)])
    await offers.make(in_channel(office), THREAD, intent)


async def fill_fates(office, github, groq):
    groq.reply = saying()
    await office.teach("Refunds need an approver.", paths=["refunds/**"], severity="high", cues=("approve",))
    for code in ("eval(y)\n", "parse(y)\n"):
        review = await office.review(github.set_pull("acme/pay", 2, before={}, after={"f.py": code}))
    assert review.report.fixed


async def main(version, home):
    async with install(home) as env, FakeGroq(flagging("tmp")) as groq, FakeGitHub() as github:
        forge = {"GITHUB_API_URL": github.url, "GITHUB_TOKEN": github.token}
        async with open_office(env | instant_model(groq) | forge, SimulatedClock(auto=False)) as office:
            await fill_basics(office, github)
            await fill_findings(office, groq)
            await fill_upkeep(office, github)
            await fill_fates(office, github, groq)
            seen = await contents(office, 9)
            assert all(seen.values()), seen
        with closing(sqlite3.connect(Path(env["PRECEDENT_HOME"], "ledger.db"))) as ledger:
            (LEDGERS / f"{version}.sql").write_text("\n".join(ledger.iterdump()) + "\n", encoding="utf-8")
    (LEDGERS / f"{version}.json").write_text(json.dumps(seen, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    add_server_options(parser)
    asyncio.run(main(**vars(parser.parse_args())))
