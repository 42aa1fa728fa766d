"""Carrying out what a member says on a pull request, and the answer in Markdown."""

from dataclasses import dataclass, replace
from typing import Any

from bot.caller import Caller
from bot.errors import Refused
from bot.forges.markdown import code_block
from bot.forges.types import PostedComment
from bot.memory import memories
from bot.memory.actors import id_of
from bot.memory.records import Memory, Scope
from bot.memory.rows import missing
from bot.pulls.offer_text import offer_text
from bot.review import feedback
from bot.review.mutes import is_serious
from bot.review.verdicts import STILL_RAISED
from bot.talk import explaining, interpreter, offers, referents
from bot.talk.context import Situation
from bot.talk.intents import ON_FINDINGS, WRITES, Intent, Pick
from bot.talk.offers import Settlement
from bot.talk.questions import asking
from bot.talk.verbs import ids_in, read_verb
from bot.talk.wording import reach_words
from bot.watch import members, reviewing, wording
from bot.watch.audience import Audience
from bot.watch.tracking import Tracked
from bot.watch.wording import citation, line

_Reply = tuple[str, list[str]]
"""The text, and the ids that it is about."""
_MOST_SHOWN = 5
_HELP = (
    "Mention me with `review`, `remember` and a rule, or a question about the team's rules. "
    "Under a finding, reply `reject` and why, `accept`, `why?` or `undo`."
)
UNDO = "To undo, mention me with"
_DONE = {"forget": "is forgotten. Comments that quote it remain", "disable": "is disabled", "keep": "is kept"}
_AT_ONCE = ("rule", "reject", "accept", "change")
"""What `undo` takes back."""


@dataclass(frozen=True, slots=True)
class Conversation:
    caller: Caller
    tracked: Tracked
    comment: PostedComment
    thread: str
    situation: Situation
    readers: Audience

    @property
    def _teacher(self) -> Caller:
        """What is taught on a pull request is never private to the channel that watches it."""
        actor = self.caller.actor
        return replace(self.caller, actor=replace(actor, viewer=replace(actor.viewer, conversation=None)))

    async def respond(self, text: str, *, is_for_us: bool) -> _Reply:
        # After a crash the same words could read differently: a "yes" would find its offer settled.
        heard = await members.once(self.caller, "heard", lambda: self._read(text, is_for_us))
        intent = Intent.model_validate(heard["intent"])
        match intent.action:
            case "chat":
                return "", []
            case "help":
                return _HELP, []
            case "again":
                return await self._review()
            case "question":
                return await self._answer(intent.text)
            case "show":
                return _quoted([self._memory(name) for name in intent.memories])
            case "explain":
                return await self._explain(intent)
            case "undo":
                return await self._undo(intent.about[0])
            case "decline":
                await offers.decline(self.caller, heard["offer"])
                return "Nothing was stored.", []
            case "confirm":
                picked = next(iter(intent.others), None)
                return await self._confirm(heard["offer"], Pick(action=picked), picked or heard["on"])
        return await self._offer(intent)

    async def _read(self, text: str, is_for_us: bool) -> dict[str, Any]:
        situation, pending = self.situation, self.situation.pending
        verb = read_verb(text, situation)
        if verb and verb.action in ("again", "confirm", "decline") and (is_for_us or verb.action != "again"):
            intent = verb
        elif is_for_us:
            intent = self._placed(await interpreter.interpret(self._teacher, text, situation))
        else:
            intent = Intent(action="chat")
        return {
            "intent": intent.model_dump(mode="json"),
            "offer": pending and pending.id,
            "on": pending and pending.intent.action,
        }

    def _placed(self, intent: Intent) -> Intent:
        """Away from an open finding, what might be an objection is rather a rule, or people's own talk."""
        is_guess = intent.action == "reject" and "rule" in intent.others and intent.reason == "other"
        is_settled = any(
            f"F{comment.lead}" == self.situation.finding and comment.shown not in ("open", "accepted")
            for comment in self.tracked.comments
        )
        if not is_guess or (referents.is_about_a_finding(intent.text, self.situation) and not is_settled):
            return intent
        if not self.situation.addressed:
            return Intent(action="chat")
        return intent.model_copy(update={"action": "rule", "others": ["reject", "again"]})

    async def _undo(self, target: str) -> _Reply:
        if target.startswith("M"):
            if await memories.undo(self._teacher, self._memory(target).id):
                return f"Undone: {target} has its earlier words again.", []
            return f"Undone: {target} is gone from memory.", []
        if not self.situation.find(target):
            raise Refused(f"This pull request has no finding {target}. Use an id from its comments.")
        await feedback.undo(self.caller, target, whole_group=True)
        for comment in self.tracked.comments:
            if f"F{comment.lead}" == self.situation.finding == target:
                if comment.thread and comment.shown == "rejected":
                    await self.tracked.forge.resolve(self.tracked.link, comment.thread, False)
                await self.tracked.update_comment(comment, shown="open")  # This answer is news enough.
        return f"Your verdict on {target} is undone, with what it stored.", [target]

    async def _review(self) -> _Reply:
        await reviewing.ask(self.caller, self.tracked)
        is_posted = self.tracked.watch.post == "all"
        where = "The summary here will show the result" if is_posted else "Findings come here once accepted"
        return f"Reviewing the latest commit. {where}.", []

    def _memory(self, name: str) -> Memory:
        if name not in self.readers.visible:
            raise missing(name)
        return self.readers.visible[name]

    async def _answer(self, question: str) -> _Reply:
        """It reads the same whether or not a hidden memory would have answered."""
        found = await asking.ask(self._teacher, question[:500], self.situation.repo)
        if shown := [self.readers.visible[m.id] for m in found.memories if m.id in self.readers.visible]:
            return _quoted(shown)
        if found.degraded:
            return "Memory search is down, so I cannot tell what is stored on that. Try again shortly.", []
        public = (
            " that came from this repository, and I quote no other here" if self.readers.is_public else ""
        )
        return f"I have no memory on that{public}.", []

    async def _explain(self, intent: Intent) -> _Reply:
        if not intent.findings:
            raise Refused("There is no open finding to explain. Ask under the one that you mean.")
        view = await feedback.view(self.caller.services, intent.findings[0], self.caller.viewer)
        finding, review, readers = view.finding, view.review, self.readers
        stored = wording.finding_text(finding, review, readers)
        # The model would be shown the finding's own words, and could pass on the rule behind them.
        if readers.rests_on_hidden(finding) or readers.finding(finding, review).message != finding.message:
            reason = ["It rests on team memory that I do not quote here."] * readers.rests_on_hidden(finding)
            return "\n\n".join([*stored, *reason]), [finding.id]
        told = await explaining.explain(self.caller, finding.id, intent.text, self.situation)
        if not (prose := readers.prose(told.prose or "", finding, review)):
            return "\n\n".join(stored), [finding.id]
        fix = readers.code(told.fix, finding, review)
        parts = [f"From the model: {line(prose, 2000)}", *([code_block(fix)] if fix else [])]
        parts += [citation(readers.visible[m.id]) for m in told.cited if m.id in readers.visible]
        if told.concedes:
            rejection = intent.model_copy(update={"action": "reject", "others": [], "explicit": False})
            parts.append((await self._offer(rejection))[0])
        return "\n\n".join(parts), [finding.id]

    def _narrowed(self, intent: Intent) -> Intent:
        """To its likeliest finding or memory, since a "yes" can pick no other, and to this repository."""
        named = {*ids_in(self.comment.body, "F"), *ids_in(self.comment.body, "M")}
        if intent.explicit and len(named & {*intent.findings, *intent.memories}) > 1:
            raise Refused("Name one at a time, so that each can be undone.")
        repo = self.situation.repo
        for name in intent.memories[:1] if intent.action not in ("rule", *ON_FINDINGS) else ():
            if self._memory(name).scope.repo != repo:
                raise Refused(f"{name} applies beyond this repository. Change it in Slack or the terminal.")
        scope = replace(next(iter(intent.scopes), Scope()), repo=repo, conversation=None)
        source = {"source": self.tracked.link.label, "source_url": self.comment.url}
        targets = {"findings": intent.findings[:1], "memories": intent.memories[:1]}
        return intent.model_copy(update={"scopes": [scope], **targets, **source})

    async def _offer(self, heard: Intent) -> _Reply:
        intent = self._narrowed(heard)
        offer = await offers.make(self.caller, self.thread, intent)
        if heard.explicit and heard.is_clear and heard.action in _AT_ONCE:
            return await self._confirm(offer.id, Pick(), intent.action)
        return offer_text(intent, self.situation), intent.about

    async def _confirm(self, offer_id: int, pick: Pick, action: str) -> _Reply:
        done = await offers.confirm(self.caller if action in ON_FINDINGS else self._teacher, offer_id, pick)
        if done.action not in WRITES or not done.target:
            return "Nothing was stored.", []
        return await self._receipt(done, done.target), [done.target]

    async def _receipt(self, done: Settlement, target: str) -> str:
        if done.action in _DONE:
            return f"{target} {_DONE[done.action]}."
        if done.action in ON_FINDINGS:
            return await self._verdict_receipt(done, target)
        memory = (await memories.details(self._teacher, target)).memory
        verb = "Changed" if done.action == "change" else "Remembered as"
        said = f"({line(reach_words(memory))}):\n\n> {line(memory.text, 2000)}"
        return f"{verb} {target} {said}\n\n{UNDO} `undo {target}`."

    async def _verdict_receipt(self, done: Settlement, target: str) -> str:
        view = await feedback.view(self.caller.services, target, self.caller.viewer)
        effect = next((v.effect for v in view.verdicts if id_of(v.person) == self.caller.actor.id), None)
        parts = [f"{done.action.capitalize()}ed {target}."]
        if effect and (memory := effect.created):
            # An exception is the person's own note. A lesson is the model's, and may echo a hidden memory.
            is_note, lesson = (
                memory.type == "exception",
                self.readers.code(memory.text, view.finding, view.review),
            )
            quoted = memory.text if is_note else memory.guides and lesson
            said = f" ({line(reach_words(memory))}):\n\n> {line(quoted, 2000)}" if quoted else "."
            parts[0] += f" Remembered as {memory.type} {memory.id}{said}"
            parts += [STILL_RAISED] * (
                is_note and view.finding.origin == "check" and is_serious(view.finding)
            )
        if effect and effect.mute:
            parts.append(f"Minor {view.finding.kind} findings are now muted here, as {effect.mute.id}.")
        return "\n\n".join([*parts, f"{UNDO} `undo {target}`."])


def _quoted(found: list[Memory]) -> _Reply:
    shown, rest = found[:_MOST_SHOWN], len(found[_MOST_SHOWN:])
    parts = [*map(citation, shown), *([f"And {rest:,} more."] if rest else [])]
    return "\n\n".join(["From the team's memory:", *parts]), [memory.id for memory in shown]
