"""The one conversation, for Slack, pull requests and the demo: a message or a press in, an outcome out.

Both run as jobs that may be repeated after a crash, so the reading and each write happen only once.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace

from bot.caller import Caller
from bot.errors import Refused, Unavailable
from bot.memory import memories
from bot.memory.drafts import MAX_TEXT, clean_text
from bot.memory.records import Memory
from bot.memory.rows import missing
from bot.memory.shown import Changed, shown
from bot.memory.words import first_few
from bot.redact import redact
from bot.review import feedback, reviews
from bot.review.findings import Finding
from bot.talk import drafting, explaining, offers, reading, threads
from bot.talk.commands import ids_in
from bot.talk.intents import VERDICTS, Intent, Pick
from bot.talk.outcomes import (
    Answered,
    Explained,
    Help,
    Hint,
    Missed,
    Notice,
    Offered,
    Outcome,
    ReviewAgain,
    Settled,
    Undone,
)
from bot.talk.questions import asking
from bot.talk.questions.answers import Answer
from bot.talk.threads import Said, Situation, Turn, Venue
from bot.upkeep import misses

_MOST_SHOWN = 5
_UNDOABLE = ("rule", "reject", "accept", "change")
_CAPPED = "I have replied here many times today, so I will stay quiet in this thread until tomorrow."
_NO_OFFER = (
    "I cannot tell which offer that answers, so I changed nothing. Use the offer itself, or say it again."
)
_NO_DRAFTS = "I need a model to read a discussion, and none is set. Say `remember:` and the rule instead."


async def hear(caller: Caller, said: Said, venue: Venue) -> Outcome | None:
    """None is silence."""
    said = replace(said, text=redact(said.text).strip())
    # The turn is recorded first, with no text: any new message ends the wait for a "yes".
    number = await threads.record(caller, said.thread, Turn(caller.actor.signature, key=said.key), "said")
    known = await threads.situation(caller, said, venue, before=number)
    talk = _Talk(caller, said, venue, known)
    if known.is_needless_edit(said):
        return None
    replies = threads.replies_today(known, caller.now) if venue.is_shared else 0
    if replies >= threads.MOST_REPLIES:
        is_news = known.addressed and replies == threads.MOST_REPLIES
        return await talk.recorded(Notice(_CAPPED)) if is_news else None
    try:
        if venue.is_shared and (caller.services.model or known.pending):
            talk = replace(talk, situation=await threads.with_history(known, venue, caller.actor.id))
        intent = await talk.read()
        # Ask what was meant only after a mention, or each "thanks" to the bot would get a question.
        is_stray = intent.action in ("confirm", "decline") and not intent.offer
        is_vague = is_stray or (intent.action == "unclear" and replies)
        if intent.action == "chat" or (is_vague and not said.addressed):
            return await talk.overlook(intent, number)
        # A document to learn from is not kept.
        await threads.amend(caller, number, "" if intent.action == "rules" else said.text)
        return await talk.recorded(await talk.act(talk.corrected(intent)))
    except Refused as error:
        await talk.recorded(Notice(str(error)))
        raise


async def ask(caller: Caller, said: Said, venue: Venue) -> Outcome:
    """For words that a command has already called a question."""
    await threads.record(caller, said.thread, Turn(caller.actor.signature, said.text, key=said.key), "said")
    talk = await _talk(caller, said, venue)
    return await talk.recorded(await talk.act(Intent(action="question", text=said.text)))


async def remember(
    caller: Caller, said: Said, venue: Venue, author: str | None, has_replies: bool
) -> Outcome:
    """For a message that a person has pointed at. One that began a thread stands for all of it."""
    talk = await _talk(caller, said, venue)
    await talk.working()
    note = ""
    if has_replies and caller.services.model:
        try:
            lines = await venue.discussion("")
        except Refused as error:
            note = f"{error} Here is that message alone. "
        else:
            return await talk.recorded(await talk.draft(lines))
    intent = (await reading.as_rule(caller, said.text, talk.situation)).model_copy(update={"said_by": author})
    outcome = await talk.act(intent)
    return await talk.recorded(
        replace(outcome, note=note) if note and isinstance(outcome, Offered) else outcome
    )


async def press(
    caller: Caller, said: Said, venue: Venue, offer_id: int, pick: Pick, edited: Intent | None = None
) -> Outcome:
    """A person's choice on an offer. `edited` is the offer as they rewrote it."""
    talk = await _talk(caller, said, venue)
    if pick.action not in ("question", "explain", "again", "unclear"):
        return await talk.recorded(await talk.settle(offer_id, pick, edited))
    intent = (await offers.get(caller, offer_id)).intent
    changes = {"action": pick.action, "findings": [pick.target] if pick.target else [], "explicit": False}
    outcome = await talk.act(intent.model_copy(update=changes | {"offer": offer_id, "guessed": False}))
    if pick.action in ("question", "again"):
        await offers.confirm(caller, offer_id, pick)
    return await talk.recorded(outcome)


async def undo(caller: Caller, target: str) -> Undone:
    """Take back the caller's verdict on a finding, or their last step with a memory."""
    if target.startswith("M"):
        await memories.undo(caller, target)
        return Undone(target)
    before = await mutes_of(caller, target)
    await feedback.undo(caller, target, whole_group=True)
    return Undone(target, before)


async def mutes_of(caller: Caller, finding_id: str) -> Mapping[str, Memory]:
    return (await feedback.view(caller.services, finding_id, caller.viewer)).mutes


def without_model(caller: Caller) -> Caller:
    services = copy(caller.services)
    services.model = None
    return replace(caller, services=services)


async def _talk(caller: Caller, said: Said, venue: Venue) -> "_Talk":
    return _Talk(caller, said, venue, await threads.situation(caller, said, venue))


@dataclass(frozen=True, slots=True)
class _Talk:
    caller: Caller
    said: Said
    venue: Venue
    situation: Situation

    @property
    def _teacher(self) -> Caller:
        """What is taught on a pull request is never private to the channel that watches it."""
        actor = self.caller.actor
        public = replace(actor, viewer=replace(actor.viewer, conversation=None))
        return replace(self.caller, actor=public) if self.venue.repo else self.caller

    async def working(self) -> None:
        if self.caller.services.model:
            await self.venue.working()

    async def read(self) -> Intent:
        text, situation = self.said.text[: MAX_TEXT + 1], self.situation

        async def read() -> dict[str, object]:
            if situation.addressed and not reading.plain_command(text, situation):
                await self.working()
            return {"intent": (await reading.read(self._teacher, text, situation)).model_dump(mode="json")}

        # After a crash the same words could read differently: a "yes" would find its offer settled.
        heard = await threads.once(self.caller, "heard", read)
        intent = Intent.model_validate(heard["intent"])
        # A job of an earlier release kept the offer beside the intent.
        return intent.model_copy(update={"offer": heard["offer"]}) if heard.get("on") else intent

    async def overlook(self, intent: Intent, turn: int) -> Hint | None:
        """There is nothing to do. Someone who may have meant the bot learns how to reach it, once."""
        if self.said.addressed and not self.venue.repo:
            return Hint("I saw nothing for me to do in that. `/review help` shows what I can.")
        has_model = self.caller.services.model is not None
        thread = self.said.thread if has_model else None
        if not intent.guessed or await threads.was_hinted(self.caller, thread):
            return None
        await threads.amend(self.caller, turn, effect="hinted")
        why = "The model did not answer, so" if has_model else "With no model,"
        return Hint(f"{why} I cannot tell who a reply is for. If that was for me, mention me.")

    def corrected(self, intent: Intent) -> Intent:
        """An edit takes the place of what its first words did, and saves nothing a second time."""
        first = self.situation.answer_to(self.said.key)
        if first is None or intent.action in ("confirm", "decline"):
            return intent
        if first.effect != "wrote":
            return intent.model_copy(update={"offer": first.offer})
        if intent.action == "rule" and (saved := [m for m in first.about if m in self.situation.memories]):
            return Intent(action="change", text=intent.text, memories=saved)
        return intent.model_copy(update={"explicit": False})

    async def act(self, intent: Intent) -> Outcome:
        match intent.action:
            case "help":
                return Help()
            case "show":
                return Answered(Answer(tuple(map(self._memory, intent.memories[:_MOST_SHOWN]))))
            case "question":
                return await self._answer(intent)
            case "explain":
                return await self._explain(intent)
            case "missed" | "check" | "widen":
                return await self._missed(intent)
            case "again" | "fixed":
                return await self._review_again(intent)
            case "undo":
                return await self._undo(intent.about[0])
            case "confirm" | "decline":
                if intent.offer is None:
                    raise Refused(_NO_OFFER)
                picked = "decline" if intent.action == "decline" else next(iter(intent.others), None)
                return await self.settle(intent.offer, Pick(action=picked))
            case "rules" | "discussion" if self.caller.services.model is None:
                raise Refused(_NO_DRAFTS)
            case "rules":
                speaker = intent.said_by or self.caller.actor.signature
                return await self.draft([Turn(speaker, self.said.text, key=self.said.key)])
            case "discussion":
                return await self.draft(await self.venue.discussion(self.said.text), intent.text)
        return await self._offer(intent)

    async def recorded(self, outcome: Outcome) -> Outcome:
        turn = replace(_as_turn(outcome), key=self.said.key)
        await threads.record(self.caller, self.said.thread, turn, "replied")
        return outcome

    def _memory(self, name: str) -> Memory:
        if name not in self.situation.memories:
            raise missing(name)
        return self.situation.memories[name]

    async def _finding(self, name: str) -> Finding:
        if finding := self.situation.find(name):
            return finding
        if self.venue.repo:
            raise Refused(f"This pull request has no finding {name}. Use an id from its comments.")
        return (await feedback.view(self.caller.services, name, self.caller.viewer)).finding

    async def _answer(self, intent: Intent) -> Outcome:
        if intent.memories:
            return Answered(Answer(tuple(map(self._memory, intent.memories))))
        await self.working()
        # A model that has just failed is not waited for a second time.
        caller = without_model(self.caller) if intent.guessed else self.caller
        found = await asking.ask(caller, intent.text, self.venue.repo and self.situation.repo)
        if self.venue.readers:
            visible = self.situation.memories
            found = replace(found, memories=tuple(visible[m.id] for m in found.memories if m.id in visible))
        if intent.guessed and intent.findings and not found.memories:
            told = (await self._explain(intent)).explanation
            return Explained(replace(told, caveat=f"{told.caveat} No rule that I found answers that."))
        return Answered(found)

    async def _explain(self, intent: Intent) -> Explained:
        review, is_bare = self.situation.review, intent.explicit and len(intent.text.split()) == 1
        finding = await self._finding(intent.findings[0]) if len(intent.findings) == 1 else None
        about = review or await reviews.get(self.caller, intent.review or "")
        await self.working()
        caller = without_model(self.caller) if intent.guessed else self.caller
        told = await explaining.explain(caller, about, finding, intent.text, self.situation)
        offered = None
        if told.concedes and finding:
            rejection = Intent(action="reject", text=intent.text, findings=[finding.id], reach="code")
            with suppress(Refused):
                offered = await self._offered([rejection])
        return Explained(told, offered, review if is_bare else None)

    async def _missed(self, intent: Intent) -> Outcome:
        """Why a rule was not flagged, and the two remedies that depend on the review."""
        if (review := self.situation.review) is None:
            raise Refused(reading.NO_REVIEW)
        if not intent.memories:
            raise Refused("I cannot tell which rule you mean. Name it, as in `why didn't you flag M12?`.")
        rule = self._memory(intent.memories[0]).id
        if intent.action == "check":
            await self.working()
            try:
                found = await misses.check_now(self.caller, review.id, rule)
            except Unavailable as error:
                raise Refused(str(error)) from error  # Else the job would wait, with nothing said.
            places = first_few([finding.where for finding in found.findings])
            return Notice(f"{found.words} See {places}." if places else found.words)
        why = await misses.explain(self.caller, review.id, rule)
        if intent.action == "missed":
            return Missed(why)
        if not (wider := [remedy.scope for remedy in why.remedies if remedy.scope]):
            raise Refused(f"{rule} already applies to all of this change. Edit it to give it another scope.")
        return await self._offered([intent.model_copy(update={"scopes": wider, "memories": [rule]})])

    async def _review_again(self, intent: Intent) -> ReviewAgain:
        review = self.situation.review
        if review is None and not self.venue.repo:
            review = await reviews.get(self.caller, intent.review or "")
        if review and intent.action == "fixed":
            await feedback.say_fixed(self.caller, review, self.situation.finding)
        return ReviewAgain(review)

    async def _undo(self, target: str) -> Undone:
        if target.startswith("F"):
            return await undo(self.caller, (await self._finding(target)).id)
        # A job that runs again finds the memory gone, and must still answer.
        if await memories.removed_by(self.caller, target) != self.caller.actor.signature:
            self._memory(target)
        return await undo(self._teacher, target)

    async def draft(self, lines: Sequence[Turn], request: str = "") -> Outcome:
        self.caller.actor.require("write")
        await self.working()

        async def draft() -> dict[str, object]:
            drafts, is_whole = await drafting.draft_rules(
                self._teacher, lines, request, self.situation, self.venue
            )
            return {"drafts": [each.model_dump(mode="json") for each in drafts], "is_whole": is_whole}

        drafted = await threads.once(self.caller, "drafted", draft)
        note = "" if drafted["is_whole"] else "That was too long to read whole, so I left out its start. "
        if not drafted["drafts"]:
            return Notice(f"{note}I found no rule that was settled there, so I have nothing to save.")
        return await self._offered([*map(Intent.model_validate, drafted["drafts"])], note)

    async def _offer(self, intent: Intent) -> Outcome:
        at_once = _UNDOABLE if self.venue.repo else ("rule",)
        named = {*ids_in(self.said.text, "[FM]")} & {*intent.findings, *intent.memories}
        if self.venue.repo and intent.explicit and len(named) > 1:
            raise Refused("Name one at a time, so that each can be undone.")
        offered = await self._offered([intent])
        if intent.explicit and intent.is_clear and intent.action in at_once:
            return await self.settle(offered.offers[0].id, Pick())
        return offered

    async def _offered(self, intents: Sequence[Intent], note: str = "") -> Offered:
        made = []
        for place, intent in enumerate(intents):
            step = f"offer{place or ''}"
            made.append(await offers.make(self.caller, self.said.thread, await self._readied(intent), step))
        first, known = made[0].intent, self.situation.memories
        replaced = first.offer if first.offer and await offers.close(self.caller, first.offer) else None
        findings = [await self._finding(name) for name in first.findings]
        named = {name: known[name] for offer in made for name in offer.intent.memories}
        return Offered(made, findings, named, note, replaced)

    async def _readied(self, intent: Intent) -> Intent:
        """With its source and what it will show. On a pull request, confined to that repository."""
        intent, known, repo = intent.model_copy(), self.situation.memories, self.situation.repo
        if intent.action == "rule":
            clean_text(intent.text)
        if "rule" in intent.actions and not intent.source:
            intent.source, intent.source_url = self.venue.source, await self.venue.link(self.said.key)
        if self.venue.repo:
            intent.scopes = [replace(intent.draft().scope, repo=repo, conversation=None)]
            intent.memories = intent.memories[:1]
            if beyond := [name for name in intent.memories if self._memory(name).scope.repo != repo]:
                raise Refused(
                    f"{beyond[0]} applies beyond this repository. Change it in Slack or the terminal."
                )
        elif intent.action == "rule":
            scope, twins = intent.draft().scope, self.caller.services.twins
            near = await twins.near(intent.text, scope, self.caller.viewer)
            intent.memories = [memory.id for memory, _ in near[:1] if memory.id in known]
        intent.shown = {name: shown(self._memory(name)) for name in intent.memories}
        return intent

    async def settle(self, offer_id: int, pick: Pick, edited: Intent | None = None) -> Outcome:
        waiting = await offers.waiting(self.caller, offer_id)
        intent = edited or waiting or Intent(action="chat")
        action = pick.action or intent.action
        targets = intent.findings if action in VERDICTS else intent.memories
        target = pick.target or next(iter(targets), None)
        is_verdict = action in VERDICTS and target
        before = await mutes_of(self.caller, target) if is_verdict and target else {}
        # An offer of an earlier release does not say which words it showed.
        note = "That offer is from an earlier release, so nothing has changed yet. "
        if not (waiting and action in ("forget", "change") and target not in intent.shown):
            try:
                caller = self.caller if is_verdict else self._teacher
                return Settled(offer_id, await offers.confirm(caller, offer_id, pick, edited=edited), before)
            except Changed:
                if target not in self.situation.memories:
                    raise
                note = f"{target} has changed since I offered this, so I did nothing. "
        changes = {"action": action, "others": [], "memories": [target], "offer": offer_id}
        return await self._offered([intent.model_copy(update=changes)], note)


def _as_turn(outcome: Outcome) -> Turn:
    """What the next message may point back at."""
    match outcome:
        case Offered(offers=[offer]) | Explained(offered=Offered(offers=[offer])):
            is_rule = offer.intent.action == "rule"
            return Turn(None, about=() if is_rule else offer.intent.about, offer=offer.id)
        case Settled(done=done) if done.target:
            return Turn(None, about=[done.target], effect="wrote")
        case Undone():
            return Turn(None, effect="wrote")
        case Answered(answer=answer) if len(answer.memories) <= threads.MOST_POINTED_AT:
            return Turn(None, about=[memory.id for memory in answer.memories])
        case Explained(explanation=told):
            return Turn(None, told.prose or "", [told.finding.id] if told.finding else [])
        case Missed(why):
            return Turn(None, about=[why.rule.id])
        case Notice(text=text):
            return Turn(None, text)
    return Turn(None)
