"""Topic questions through the use case: what is preferred, and what the model may and may not do."""

import json
import re

import pytest

from bot.caller import Caller
from bot.memory import config
from bot.memory.records import Viewer
from bot.talk.questions import asking
from bot.talk.questions.answers import answer_heading
from tests.harness.office import ADA, inside
from tests.search.team import LOGGING, OTHERS, TIMEOUTS, ids

pytestmark = pytest.mark.slow


def offered(request):
    return re.findall(r'"id": "(M\d+)"', request["messages"][-1]["content"])


async def in_channel(office, **settings):
    await config.configure(Caller(office.services, ADA, "C1"), settings)
    await office.index()
    return await config.admit(office.services, ADA.signature, False, "C1", False, "job")


async def test_the_channels_repository_answers_first_and_another_only_with_a_warning(office):
    await office.teach("Every HTTP call needs a timeout.", repo="acme/web")
    own = await office.teach("Outbound requests time out after five seconds.", repo="acme/pay")
    other = await office.teach("Images need alt text.", repo="acme/web")
    caller = await in_channel(office, repo="acme/pay")

    assert ids((await asking.ask(caller, "do HTTP calls need a timeout?")).memories) == [own.id]
    away = await asking.ask(caller, "do images need alt text?")
    assert ids(away.memories) == [other.id]
    assert answer_heading(away) == "Nothing on that for acme/pay. From other repositories:"
    assert (await asking.ask(caller, "do images need alt text?", "acme/pay")).memories == ()


async def test_mutes_and_bare_decisions_answer_only_when_asked_for_and_an_identifier_wins(office):
    mute = await office.teach("Mute minor logging findings.", "mute", repo="acme/pay", kind="logging")
    decision = await office.teach("Rejected the logging finding at a.py:1.", "decision")
    rule = await office.teach(LOGGING)
    await office.teach("Timestamps are stored in UTC and converted only for display.")
    await office.teach("Keys for idempotency are UUIDs.")
    exact = await office.teach("Stripe charges pass idempotency_key, as the provider's manual asks.")
    await office.index()

    async def found(question):
        return ids((await asking.ask(office.caller(), question)).memories)

    assert await found("what do we do about logging?") == [rule.id]
    assert await found("is logging muted?") == [mute.id]
    assert decision.id in await found("what did we decide about logging?")
    assert (await found("what goes in idempotency_key?"))[0] == exact.id
    assert await found("what time is lunch?") == []
    assert await found("how do we log in?") == []


async def test_the_model_sees_the_best_twenty_that_the_asker_may_see_and_only_its_ids_count(model, office):
    private = await office.teach("Hush: timeouts are secret.", by=inside("D1"))
    barred = await office.teach("Vault timeouts are short.", repo="acme/vault")
    wanted = await office.teach(TIMEOUTS)
    for text in OTHERS:
        await office.teach(text)
        await office.teach(f"In payments: {text}", repo="acme/pay")
    caller = await in_channel(office, repos=["acme/pay"])
    model.reply = lambda _: {"ids": [private.id, barred.id, "M999", "Use 3 seconds.", wanted.id, wanted.id]}
    token = "ghp_" + "a1B2c3D4e5F6" * 3

    answer = await asking.ask(caller, f"does a call with {token} need a timeout?")

    (request,) = model.requests
    assert caller.viewer == Viewer(repos=("acme/pay",))
    assert (answer.memories, len(offered(request)), offered(request)[0]) == (
        answer.memories[:1],
        20,
        wanted.id,
    )
    assert [memory.text for memory in answer.memories] == [TIMEOUTS]
    assert not re.search(f"Hush|Vault|{token}", json.dumps(request))
    assert not model.violations


async def test_the_model_may_decline_and_a_failure_leaves_the_ranking(model, office):
    wanted, other = await office.teach(TIMEOUTS), await office.teach(LOGGING)
    await office.index()

    async def found(reply, question="do requests need a timeout?"):
        model.reply = lambda _: reply
        return ids((await asking.ask(office.caller(), question)).memories)

    assert await found({"ids": [other.id]}) == [other.id]
    assert await found({"ids": []}) == []
    assert await found({"ids": ["M999"]}) == [wanted.id]
    model.fail_next(401)
    assert await found({"ids": []}) == [wanted.id]
    model.fail_next(429, retry_after=600)
    assert await found({"ids": []}) == [wanted.id]
    asked = len(model.requests)
    assert await found({"ids": []}, "what has Ada taught you?") == [wanted.id, other.id]
    assert len(model.requests) == asked
