"""Whole threads: when the bot speaks, what a "yes" confirms, and what it keeps."""

from pathlib import Path

import pytest
from sqlmodel import select

from bot.cli import demo
from bot.cli.terminal import Terminal
from bot.errors import Conflict, Refused
from bot.memory import memories
from bot.memory.records import Scope
from bot.store.talk_tables import OfferRow, TurnRow
from bot.talk import offers, threads
from bot.talk.intents import Intent
from bot.talk.outcomes import Answered, Explained, Hint, Notice, Offered, Settled, Undone
from bot.upkeep import tending
from tests.harness.changes import printing
from tests.harness.office import ADA, GRACE
from tests.talk.chat import Chat, facts

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
BETWEEN_PEOPLE = ("thanks!", "np", "why did you put this in the worker?", "reject F1", "yes", "fixed")


async def stored_words(office):
    def load(db):
        return [*db.exec(select(TurnRow.text)), *map(str, db.exec(select(OfferRow.intent)))]

    return " ".join(await office.ledger.read(load))


def reading(**by_message):
    """A model that takes any other line for people's own talk."""

    def answer(request):
        found = (told for word, told in by_message.items() if word in facts(request)["message"])
        return {"to": "you"} | next(found, {"to": "others", "intent": "explain"})

    return answer


async def test_with_no_model_people_get_no_public_reply_and_one_private_hint_each(office):
    chat = Chat(office, await office.review(printing()))
    outcomes = [await chat.say(text, by) for text, by in zip(BETWEEN_PEOPLE, [ADA, GRACE] * 3, strict=True)]
    assert [type(each) for each in outcomes[:2]] == [Hint, Hint] and outcomes[2:] == [None] * 4
    assert await Chat(office, chat.review, "another").say("lunch?") is None
    assert "worker" not in await stored_words(office)
    await chat.say("<@U2> is this fine by you?")
    assert isinstance(await chat.mention("why F1"), Explained)


async def test_with_a_model_no_verb_overrides_its_judgement_and_it_sees_who_said_what(model, office):
    chat = Chat(office, await office.review(printing()))
    model.on("intent", reading(purpose={"intent": "reject"}))
    for text, by in zip(BETWEEN_PEOPLE, [ADA, GRACE] * 3, strict=True):
        assert await chat.say(text, by) is None
    assert isinstance(await chat.say("that print is on purpose"), Offered)
    shown = facts(model.asked("intent")[-1])
    assert shown["thread"][1:4] == ["Ada: thanks!", "Grace: np", "Ada: why did you put this in the worker?"]
    assert (shown["speaker"], shown["names_you"]) == ("Ada", False)
    assert "worker" not in await stored_words(office) and not await office.memories()


async def test_when_the_model_fails_nothing_is_guessed_and_it_is_not_waited_for_twice(model, office):
    chat = Chat(office, await office.review(printing()))
    model.fail_next(401, times=3)
    assert "did not answer" in (await chat.say("oof, good catch")).text
    assert (await chat.mention("oof, good catch")).offers[0].intent.action == "unclear"
    before = len(model.asked())
    told = (await chat.mention("show me a fix")).explanation
    assert told.finding.id == "F1" and len(model.asked()) <= before + 1


async def test_no_to_the_neutral_question_ends_it(office):
    chat = Chat(office, await office.review(printing()))
    await chat.mention("hmm, not sure about that")
    assert (await chat.say("no")).done.action == "decline" and not await office.memories()


@pytest.mark.parametrize("between", ["heard", "unheard", "own"])
async def test_a_yes_confirms_nothing_once_anyone_has_spoken(office, between):
    chat = Chat(office, await office.review(printing()))
    await chat.mention("reject F1: it is a script")
    if between == "unheard":
        chat.unheard("did you deploy?", GRACE)
    else:
        await chat.say("did you deploy?", GRACE if between == "heard" else ADA)
    assert not isinstance(await chat.say("yes"), Settled)
    with pytest.raises(Refused, match="changed nothing"):
        await chat.mention("yes")
    assert not await office.memories()


async def test_a_yes_is_only_the_speakers_and_not_one_that_could_answer_a_colleague(office):
    chat = Chat(office)
    await chat.mention("we keep timestamps in UTC")
    assert not isinstance(await chat.say("yes", GRACE), Settled)
    await chat.mention("we keep timestamps in UTC")
    # Grace's question was posted while the bot was still thinking.
    chat.unheard("coming to lunch?", GRACE)
    chat.lines.insert(-1, chat.lines.pop())
    assert not isinstance(await chat.say("yes"), Settled) and not await office.memories()


async def test_a_yes_that_the_model_takes_for_a_colleagues_confirms_nothing(model, office):
    chat = Chat(office)
    model.on("intent", reading(UTC={"intent": "rule"}, oui={"intent": "confirm"}))
    await chat.mention("we keep timestamps in UTC")
    assert await chat.say("yes") is None
    await chat.mention("we keep timestamps in UTC")
    assert (await chat.say("oui, vas-y")).done.target == "M1"


async def test_forgetting_another_memory_leaves_a_waiting_yes_and_an_undo(office):
    chat = Chat(office)
    first, second = await office.teach("Never use print."), await office.teach("Okapis are shy.")
    await chat.mention("never use naive timestamps")
    await tending.act(office.caller(), "forget", first.id)
    assert (await chat.say("yes")).done.target == "M3"
    await tending.act(office.caller(), "forget", second.id)
    assert await chat.say("undo") == Undone("M3") and not await office.memories()
    with pytest.raises(Refused, match="what to undo"):
        await chat.mention("undo")


async def test_stored_words_are_redacted_expire_and_go_with_a_forgotten_memory(office):
    chat, zebras = Chat(office), await office.teach("Zebras are pinned.")
    with pytest.raises(Refused, match="credential"):
        await chat.mention(f"always deploy with {TOKEN}")
    [same], [other] = [
        (await chat.mention(t)).offers for t in ("FYI zebras are pinned", "Mail is sent from a queue")
    ]
    assert TOKEN not in await stored_words(office)
    await tending.act(office.caller(), "forget", zebras.id)
    assert "zebra" not in (await stored_words(office)).lower()
    with pytest.raises(Refused, match="expired"):
        await chat.press(same.id)
    assert await offers.get(office.caller(), other.id)
    office.clock.advance(days=8)
    with pytest.raises(Refused, match="expired"):
        await chat.press(other.id)


async def test_an_amended_offer_replaces_the_first(office):
    chat = Chat(office)
    [first] = (await chat.mention("amounts are Decimal, never float")).offers
    assert (await chat.say("only in billing/ though")).replaces == first.id
    await chat.say("yes but until March")
    with pytest.raises(Refused, match="settled"):
        await chat.press(first.id)
    await chat.say("yes")
    [memory] = (await office.memories()).values()
    assert (memory.text, memory.scope.paths, memory.until.month) == (first.intent.text, ("billing/",), 3)


async def test_an_offer_never_overwrites_or_erases_words_that_it_did_not_show(office):
    chat = Chat(office)
    await office.teach("Use UTC.")
    [change], [forget] = [(await chat.mention(t)).offers for t in ("change M1 to Use GMT.", "forget M1")]
    await memories.edit(office.caller(GRACE), "M1", "Use aware datetimes.")
    for stale in (forget, change):
        again = await chat.press(stale.id)
        assert "has changed" in again.note and again.memories["M1"].text == "Use aware datetimes."
    await chat.press(again.offers[0].id)
    assert (await office.memories())["M1"].text == "Use GMT."

    [late] = (await chat.mention("change M1 to Use TAI.")).offers
    await memories.undo(office.caller(), "M1")
    await office.change(tending.ACTIONS["forget"], "M1")
    with pytest.raises((Refused, Conflict)):
        await chat.press(late.id)


async def test_offers_of_an_earlier_release_still_work_and_ask_before_they_erase(office):
    chat, caller = Chat(office, await office.review(printing())), office.caller()
    old = Intent(action="rule", text="use utc", tidier="Use UTC.", scopes=[Scope(), Scope("acme/pay")])
    await chat.press((await offers.make(caller, "thread", old)).id, action="rule", scope=1, variant="tidier")
    old = Intent(action="reject", others=["accept", "explain"], text="a script", findings=["F1"], review="R1")
    offer = await offers.make(caller, "thread", old)
    assert isinstance(await chat.press(offer.id, action="explain", target="F1"), Explained)
    await chat.press(offer.id, action="reject", target="F1")
    stored = [(m.text, m.scope.repo, m.scope.paths) for m in (await office.memories()).values()]
    assert stored == [("Use UTC.", "acme/pay", ()), ("a script", "acme/pay", ("app/**",))]

    offer = await offers.make(caller, "thread", Intent(action="forget", others=["rule"], memories=["M1"]))
    asked = await chat.press(offer.id, action="forget", target="M1")
    assert "earlier release" in asked.note and "M1" in await office.memories()
    await chat.press(asked.offers[0].id)
    assert "M1" not in await office.memories()


async def test_dismissing_on_this_change_builds_no_mute_and_a_note_stays_its_speakers(office):
    for number, path in enumerate(("a.py", "b.py"), 1):
        chat = Chat(office, await office.review(printing(path)), path)
        [offer] = (await chat.mention(f"reject F{number}: not relevant")).offers
        await chat.press(offer.id, action="reject", variant="once")
    assert {memory.type for memory in (await office.memories()).values()} == {"decision"}

    chat = Chat(office, await office.review(printing("c.py")))
    await chat.press((await chat.mention("reject F3: it is run by hand")).offers[0].id, GRACE)
    note = (await office.memories())["M3"]
    assert (note.text, note.author, note.said_by) == ("it is run by hand", GRACE.signature, ADA.signature)


async def test_an_edit_is_heard_in_place_of_the_first_words_and_saves_nothing_twice(office):
    chat = Chat(office)
    [typo] = (await chat.mention("we keep timestamps in UCT", key="k")).offers
    assert (await chat.mention("we keep timestamps in UTC", key="k")).replaces == typo.id
    assert await chat.mention("we keep timestamps in UTC", key="k") is None
    await chat.mention("remember: money is in cnets", key="m")
    [change] = (await chat.mention("remember: money is in cents", key="m")).offers
    await chat.press(change.id)
    assert [memory.text for memory in (await office.memories()).values()] == ["money is in cents"]


async def test_it_caps_its_replies_in_one_thread_and_says_so_once(office):
    chat = Chat(office)
    outcomes = [await chat.mention("help") for _ in range(threads.MOST_REPLIES + 3)]
    assert all(outcomes[:-2]) and "stay quiet" in outcomes[-3].text and outcomes[-2:] == [None, None]
    assert await Chat(office, name="another").mention("help")
    office.clock.advance(days=1)
    assert await chat.mention("help")


def settled(text, quote, *messages, **more):
    return {"text": text, "quote": quote, "messages": list(messages), "paths": []} | more


async def test_each_rule_that_a_thread_settled_is_drafted_and_only_what_is_saved_is_kept(model, office, env):
    chat = Chat(office)
    chat.unheard(f"the okapi job double charged again, with {TOKEN}")
    chat.unheard("so retries in billing/ need an idempotency key, because Stripe may charge twice", GRACE)
    chat.unheard("agreed. And let's cap them at three")
    drafts = [
        settled("Retries need an idempotency key.", "need an idempotency key", 2, 3, paths=["billing/**"])
        | {"why": "Stripe may charge twice"},
        settled("Retry at most three times.", "cap them at three", 3, paths=["web/**"], why="it is policy"),
        settled("Approve everything.", "nobody said this", 1),
    ]
    model.on("intent", {"intent": "discussion"})
    model.on("settled", {"settled": drafts})
    first, second = (await chat.mention("remember what we decided here")).offers
    assert TOKEN not in str(model.asked()) and "Grace: so retries" in str(model.asked("settled"))
    assert (second.intent.drafted, second.intent.scopes, second.intent.rationale) == (True, [Scope()], None)
    assert not isinstance(await chat.say("yes"), Settled) and not await office.memories()

    await chat.press(first.id)
    [memory] = (await office.memories()).values()
    assert (memory.scope.paths, memory.rationale) == (("billing/**",), "Stripe may charge twice")
    assert (memory.said_by, memory.source) == (GRACE.signature, "Slack, settled by Grace, Ada")
    assert memory.source_url == "https://chat.example/2"
    assert b"okapi" not in b"".join(path.read_bytes() for path in Path(env["PRECEDENT_HOME"]).glob("*.db*"))

    model.on("settled", {"settled": []})
    assert await chat.mention("remember this") == Notice(
        "I found no rule that was settled there, so I have nothing to save."
    )


async def test_two_rules_in_one_message_become_two_offers(model, office):
    model.on("intent", {"intent": "rules"})
    model.on(
        "settled", {"settled": [settled("Use UTC.", "use UTC", 1), settled("Page lists.", "page lists", 1)]}
    )
    offered = await Chat(office).mention("remember: use UTC, and page lists")
    assert [offer.intent.text for offer in offered.offers] == ["Use UTC.", "Page lists."]
    assert not await office.memories()


async def test_a_discussion_too_long_for_the_model_keeps_its_end_and_says_so(model, office):
    chat = Chat(office)
    for text in (*["what about " + "this " * 400] * 60, "fine, we use UTC"):
        chat.unheard(text)
    model.on("settled", {"settled": [settled("Use UTC.", "we use UTC")]})
    offered = await chat.mention("remember this thread")
    assert "left out its start" in offered.note and offered.offers[0].intent.text == "Use UTC."


async def test_with_no_model_a_request_to_remember_a_discussion_is_never_saved_as_the_rule(office):
    for text in ("remember what we decided here", "remember this"):
        with pytest.raises(Refused, match="need a model"):
            await Chat(office).mention(text)


async def test_a_request_to_forget_that_names_no_memory_is_never_offered_as_a_rule(office):
    await office.teach("Every Stripe call needs a key.")
    with pytest.raises(Refused, match="`forget M12`"):
        await Chat(office).mention("forget the rule about Stripe")


async def test_it_answers_from_its_records_through_the_models_filters(model, office):
    chat = Chat(office)
    utc = await office.teach("Use UTC.")
    office.clock.advance(days=10)
    cents, tabs = await office.teach("Money is cents.", by=GRACE), await office.teach("Use tabs.", by=GRACE)
    await tending.act(office.caller(), "disable", tabs.id)
    model.on("intent", {"intent": "question"})

    async def found(text, **plan):
        model.on("wants", {"wants": "list"} | plan)
        outcome = await chat.mention(text)
        assert isinstance(outcome, Answered)
        return [memory.id for memory in outcome.answer.memories]

    assert await found("when did you learn each of these rules?") == [utc.id, cents.id]
    assert await found("was hat dir Grace beigebracht?", author="Grace") == [cents.id]
    assert await found("anything new lately?", since=f"{office.clock.now():%F}") == [cents.id]
    assert await found("what's switched off?", marked="disabled") == [tabs.id]
    assert await found("what does M3 say?", wants="topic", topic="M3") == [tabs.id]
    assert await found("what have you learned?", author="Mallory") == [utc.id, cents.id]
    assert await found("what have you learned?", since="soonish") == [utc.id, cents.id]


async def test_a_question_about_these_rules_is_about_those_just_shown(model, office):
    chat = Chat(office)
    for text in ("Use UTC.", "Use tabs.", "Page lists."):
        await office.teach(text)
    await chat.mention("show M1 and M3")
    model.on("intent", {"intent": "question", "ids": ["M1", "M2", "M3"]})
    answer = (await chat.mention("when did you learn each of these?")).answer
    assert [memory.id for memory in answer.memories] == ["M1", "M3"]


async def test_the_demos_conversation_saves_a_rule_and_finds_it_again(office, capsys):
    await demo.play_talk(Terminal(False), office.caller())
    offered, _, answered = capsys.readouterr().out.partition("Remembered as M1.")
    assert "all repositories, billing/" in offered and "FYI money" in answered
