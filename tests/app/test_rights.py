"""Rights are checked in each use case, so every surface gets the same answer."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest

import bot
from bot.errors import NotAllowed, Refused
from bot.learn import importing
from bot.learn.imports.files import read_import
from bot.memory import config, memories
from bot.memory.actors import Actor
from bot.memory.drafts import Draft
from bot.memory.records import Scope, Viewer
from bot.review import feedback, reviews
from bot.review.report import ReviewRequest
from bot.review.sources import read_paste
from bot.review.verdicts import Verdict
from bot.upkeep import tending
from bot.watch import posting
from tests.harness.changes import printing
from tests.harness.office import ADA

RULES = read_import(b'{"text": "Use UTC."}', "rules.jsonl", Scope())
CHANGES = {
    "teach": lambda caller: memories.teach(caller, Draft("Use UTC.")),
    "edit": lambda caller: memories.edit(caller, "M1", "Use floats.", None, None),
    "rescope": lambda caller: memories.rescope(caller, "M1", Scope(language="go")),
    "import": lambda caller: importing.save(caller, RULES),
    "decide": lambda caller: feedback.decide(caller, "F1", Verdict("reject", "other")),
    "publish": lambda caller: posting.publish(caller, "R1"),
    "configure": lambda caller: config.configure(caller, {"voice": "strict"}),
    **{name: lambda caller, name=name: tending.act(caller, name, "M1") for name in tending.MARKS},
    **{name: lambda caller, name=name: tending.act(caller, name, "M1") for name in tending.REMOVALS},
}


async def test_an_actor_starts_with_no_rights_even_under_an_author_s_name(office):
    await office.teach("Store money as cents.")
    await office.teach("Deploy on Fridays.", repo="acme/pay")
    await office.review(printing(), repo=None, use_memory=False)
    caller, before = office.caller(Actor(ADA.signature)), await office.memories()
    for change in CHANGES.values():
        with pytest.raises(NotAllowed):
            await change(caller)
    with pytest.raises(NotAllowed):
        await reviews.open_review(caller, await read_paste(printing(), "paste"), ReviewRequest("x", "strict"))
    assert await office.memories() == before
    assert list(await caller.memories()) == ["M1"]


async def test_the_repository_allow_list_holds_for_any_surface(office):
    caller = office.caller(replace(ADA, viewer=Viewer(repos=("acme/web",))))
    with pytest.raises(NotAllowed, match="acme/pay is not allowed"):
        await reviews.open_review(
            caller, caller.services.forges.parse_link("acme/pay#7"), ReviewRequest("x", "strict")
        )


async def test_a_review_continues_only_where_it_was_asked_for(model, office):
    model.fail_next(401)
    review = await office.review(printing(), channel="C1", use_memory=False)
    with pytest.raises(Refused, match="asked for in Slack"):
        await reviews.reopen(office.caller(), review)
    assert await reviews.reopen(replace(office.caller(), channel="C1"), review)


def test_no_surface_touches_the_ledger_through_its_services():
    package = Path(bot.__file__).parent
    surfaces = [path for name in ("cli", "slack", "pulls", "mcp") for path in (package / name).rglob("*.py")]
    nodes = ((path, node) for path in surfaces for node in ast.walk(ast.parse(path.read_text())))
    assert surfaces
    assert [path.name for path, node in nodes if getattr(node, "attr", None) in ("ledger", "catalog")] == []
