"""What came of a comment, in Markdown. With no buttons, an offer says what to reply."""

from dataclasses import replace

from bot.caller import Caller
from bot.forges.markdown import code_block
from bot.memory.actors import id_of
from bot.memory.words import day, place_words, tag
from bot.review import feedback
from bot.review.mutes import is_serious
from bot.review.verdicts import STILL_RAISED
from bot.talk.explaining import Explanation
from bot.talk.intents import VERDICTS, WRITES
from bot.talk.offers import Offer, Settlement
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
from bot.talk.questions.answers import Answer, answer_heading
from bot.talk.threads import Said
from bot.talk.wording import DRAFTED, reach_words, rejection_words, rule_details
from bot.upkeep import misses
from bot.watch import reviewing, wording
from bot.watch.audience import Audience
from bot.watch.tracking import Tracked
from bot.watch.wording import citation, line

_MOST_SHOWN = 10
_HELP = (
    "Mention me with `review`, `remember:` and a rule, or a question about the team's rules or this change. "
    "Under a finding, reply `reject` and why, `accept`, `why?`, `fixed` or `undo`."
)
_DONE = {
    "forget": "is forgotten. Comments that quote it remain",
    "disable": "is disabled",
    "enable": "is enabled",
    "widen": "is widened",
    "keep": "is kept",
}


async def reply_to(outcome: Outcome, caller: Caller, tracked: Tracked, said: Said, readers: Audience) -> str:
    """Empty for silence."""
    match outcome:
        case Hint():
            return ""
        case Notice(text):
            return line(text)
        case Help():
            return _HELP
        case Answered(answer) if answer.pulls is not None:
            # A finding that has not been posted is not for these readers.
            pulls = [p if tracked.watch.post == "all" else replace(p, blocking=()) for p in answer.pulls]
            return "\n\n".join(map(line, answer_heading(replace(answer, pulls=pulls)).split("\n")))
        case Answered(answer):
            return _answer(answer, readers)
        case Explained(told, offered):
            return "\n\n".join([*_explanation(told, said, readers), *([_offers(offered)] if offered else [])])
        case Missed(why):
            return _missed(why, readers)
        case ReviewAgain():
            await reviewing.ask(caller, tracked)
            is_posted = tracked.watch.post == "all"
            where = (
                "The summary here will show the result" if is_posted else "Findings come here once accepted"
            )
            return f"Reviewing the latest commit. {where}."
        case Offered():
            return _offers(outcome)
        case Settled(done=done):
            return await _receipt(done, caller, readers)
        case Undone(target):
            return await _undone(target, caller, tracked, said)


def _quote(text: str) -> str:
    return f"\n\n> {line(text, 3000)}"


def _answer(found: Answer, readers: Audience) -> str:
    """It reads the same whether or not a hidden memory would have answered."""
    if found.memories:
        parts = [
            f"{citation(m)}\n>\n> Learned on {day(m.created_at)}." + " Not in force now." * (not m.in_force)
            for m in found.memories[:_MOST_SHOWN]
        ]
        rest = len(found.memories[_MOST_SHOWN:])
        return "\n\n".join(["From the team's memory:", *parts, *([f"And {rest:,} more."] if rest else [])])
    if found.degraded:
        return "Memory search is down, so I cannot tell what is stored on that. Try again shortly."
    public = " that came from this repository, and I quote no other here" if readers.is_public else ""
    return f"I have no memory on that{public}."


def _explanation(told: Explanation, said: Said, readers: Audience) -> list[str]:
    if told.prose:
        parts = [f"From the model: {line(told.prose, 2000)}"]
        parts += [f"{line(place.path)}:{place.line}\n{code_block(place.quote)}" for place in told.places]
        parts += [*([code_block(told.fix)] if told.fix else []), *map(citation, told.cited)]
    elif told.finding and said.review:
        parts = wording.finding_text(told.finding, said.review, readers)
    else:
        parts = []
    return [*parts, line(told.caveat)]


def _missed(why: misses.Explanation, readers: Audience) -> str:
    # Who hid it, and with which memory, may be the team's own business.
    is_private = readers.is_public and why.outcome == "hidden"
    parts = [
        f"A breach of {why.rule.id} was found, and the team has set it aside."
        if is_private
        else line(why.detail, 2000)
    ]
    for remedy in why.remedies:
        if remedy.memory.id in readers.visible:
            verb = "disable" if remedy.action == "lift" else remedy.action
            parts.append(f"{line(remedy.words)} Mention me with `{verb} {remedy.memory.id}`.")
    return "\n\n".join(parts)


def _offers(offered: Offered) -> str:
    first, note = offered.offers[0], line(offered.note) + " " if offered.note else ""
    if offered.offers[1:]:
        drafts = [
            f"{_rule(offer)}\n\nTo save it, mention me with `save {offer.id}`." for offer in offered.offers
        ]
        return "\n\n".join([f"{note}Shall I remember these? Nothing is saved yet.", *drafts])
    intent = first.intent
    if intent.action == "unclear":
        name = intent.findings[0]
        return (
            f"I cannot tell what you would like. Reply `accept {name}`, `reject {name}` and why, `fixed`, "
            "or `remember:` and a rule."
        )
    if len(intent.findings) > 1:
        return f"Which finding do you mean? Name it, as in `{intent.action} {intent.findings[0]}`."
    how = f"Reply `yes` or `no`. If someone else speaks first, mention me with `confirm {first.id}`."
    return f"{note}{_question(first, offered)}\n\n{how}"


def _rule(offer: Offer) -> str:
    intent = offer.intent
    why = f"\n>\n> Why: {line(intent.rationale)}" if intent.rationale else ""
    origin = f"{DRAFTED}, from {line(intent.source or '')}: " if intent.drafted else ""
    return f"> {line(intent.text, 3000)}{why}\n\n{origin}{line(rule_details(intent))}"


def _question(offer: Offer, offered: Offered) -> str:
    intent = offer.intent
    if intent.action == "rule":
        return f"Shall I remember this?\n\n{_rule(offer)}"
    if intent.action not in VERDICTS:
        memory, verb = offered.memories[intent.memories[0]], intent.action
        after = {
            "change": f"\n\nIt would read:{_quote(intent.text)}",
            "widen": f"\n\nIt would apply to {line(place_words(intent.draft().scope))}.",
            "forget": "\n\nThat cannot be undone.",
        }
        return f"Shall I {verb} {memory.id}?\n\n{citation(memory)}{after.get(verb, '')}"
    finding = offered.findings[0]
    question = f"Shall I {intent.action} {finding.id} at {line(finding.where)}?"
    has_note = intent.action == "reject" and intent.text
    return f"{question} {line(rejection_words(intent))}{_quote(intent.text)}" if has_note else question


async def _receipt(done: Settlement, caller: Caller, readers: Audience) -> str:
    if done.action not in WRITES or not (target := done.target):
        return "Nothing was stored."
    if done.action in _DONE:
        return f"{target} {_DONE[done.action]}."
    if done.action in VERDICTS:
        parts = await _verdict(done, target, caller, readers)
    elif memory := (await caller.memories()).get(target):
        verb = "Changed" if done.action == "change" else "Remembered as"
        parts = [f"{verb} {tag(memory)} ({line(reach_words(memory))}):{_quote(memory.text)}"]
    else:
        return f"{target} is gone from memory."
    return "\n\n".join([*parts, f"To undo, mention me with `undo {target}`."])


async def _verdict(done: Settlement, target: str, caller: Caller, readers: Audience) -> list[str]:
    view = await feedback.view(caller.services, target, caller.viewer)
    effect = next((v.effect for v in view.verdicts if id_of(v.person) == id_of(done.person)), None)
    parts = [f"{done.action.capitalize()}ed {target}."]
    if effect and (memory := effect.created):
        # An exception is the person's own note. A lesson is the model's, and may echo a hidden memory.
        is_note = memory.type == "exception"
        quoted = (
            memory.text if is_note else memory.guides and readers.code(memory.text, view.finding, view.review)
        )
        said = f" ({line(reach_words(memory))}):{_quote(quoted)}" if quoted else "."
        parts[0] += f" Remembered as {memory.type} {memory.id}{said}"
        parts += [STILL_RAISED] * (is_note and view.finding.origin == "check" and is_serious(view.finding))
    if effect and effect.mute:
        parts.append(f"Minor {view.finding.kind} findings are now muted here, as {effect.mute.id}.")
    return parts


async def _undone(target: str, caller: Caller, tracked: Tracked, said: Said) -> str:
    if target.startswith("M"):
        is_left = target in await caller.memories()
        return f"Undone: {target} {'is as it was before' if is_left else 'is gone from memory'}."
    for comment in tracked.comments:
        if f"F{comment.lead}" == said.finding == target:
            if comment.thread and comment.shown == "rejected":
                await tracked.forge.resolve(tracked.link, comment.thread, False)
            await tracked.update_comment(comment, shown="open")  # This answer is news enough.
    return f"Your verdict on {target} is undone, with what it stored."
