"""`precedent feedback` and `precedent teach`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from bot.caller import Caller
from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.memory.checking import is_on_offer, offer_check, try_on_clone
from bot.cli.terminal import Terminal
from bot.errors import PrecedentError, Refused
from bot.kinds import Reason
from bot.memory import memories, teaching
from bot.memory.details import memory_json
from bot.memory.drafts import Draft
from bot.memory.records import Memory
from bot.memory.words import overruled_words
from bot.operating import housekeeping
from bot.review import feedback
from bot.review.mutes import is_serious
from bot.review.verdicts import STILL_RAISED, Effect, Verdict


def show_effect(terminal: Terminal, effect: Effect) -> None:
    for memory in effect.memories:
        verb = "Confirmed" if memory in effect.confirmed else "Remembered as"
        show_memory(terminal, memory, f"{verb} {memory.id}")


def _overruled(terminal: Terminal, mute: Memory, rule: Memory | None) -> None:
    if rule:
        terminal.say(
            f"{overruled_words(mute, rule)} To hide those too: `precedent memory disable {rule.id}`."
        )


async def give_feedback(
    terminal: Terminal,
    finding_id: str,
    word: str,
    reason: Reason | None,
    note: str | None,
    paths: Sequence[str] | None,
) -> None:
    if reason and word != "reject":
        raise Refused("--reason goes only with reject. Leave it out, or reject the finding.")
    reasons: dict[str, Reason] = {"reject": reason or "other", "not-relevant": "not_relevant"}
    verdict = Verdict(
        "reject" if word in reasons else "accept", reasons.get(word), note, tuple(paths) if paths else None
    )
    async with install.opened(terminal) as caller:
        effect = Effect()
        if word == "undo":
            await feedback.undo(caller, finding_id)
            terminal.say("Your verdict is undone, with what it created.")
        else:
            effect = await feedback.decide(caller, finding_id, verdict)
        terminal.emit(
            {"finding": finding_id.upper(), "verdict": word, "memories": [*map(memory_json, effect.memories)]}
        )
        show_effect(terminal, effect)
        finding = (await feedback.view(caller.services, finding_id, caller.viewer)).finding
        if note and word in reasons and finding.origin == "check" and is_serious(finding):
            terminal.say(STILL_RAISED)
        if effect.mute:
            _overruled(terminal, effect.mute, await memories.closest(caller, effect.mute))
            terminal.say(f"Lift the mute with `precedent memory forget {effect.mute.id}`.")
        await housekeeping.index_changes(caller.services)


async def teach_draft(terminal: Terminal, draft: Callable[[], Draft]) -> None:
    async with install.opened(terminal) as caller:
        memory = await memories.teach(caller, draft())
        show_memory(terminal, memory, f"Remembered as {memory.id}")
        if memory.type == "exception":
            terminal.say(
                "It silences a check only if it names the flagged call, such as print(), or the rule's id."
            )
        await housekeeping.ready_to_search(caller.services)
        twin = await memories.closest(caller, memory)
        if memory.type == "mute":
            _overruled(terminal, memory, twin)
            twin = None
        terminal.emit(
            memory_json(memory)
            | {"close_to": twin.id if twin else None, "can_be_check": is_on_offer(caller, memory)}
        )
        kept = await _settle(terminal, caller, memory, twin) if twin else memory
        if is_on_offer(caller, kept):
            await offer_check(terminal, caller, kept)
        elif kept.id == memory.id:
            # Tried as a check on offer, so that its trend starts today.
            with suppress(PrecedentError):
                await try_on_clone(terminal, caller, replace(kept, check=None), kept.check)
        await housekeeping.index_changes(caller.services)


async def _settle(terminal: Terminal, caller: Caller, memory: Memory, twin: Memory) -> Memory:
    if not terminal.interactive:
        terminal.note(f'This is close to {twin.id}: "{twin.text}" Both are kept.')
        return memory
    show_memory(terminal, twin, f"This is close to {twin.id}")
    choices: dict[str, teaching.Choice] = {"c": "confirm", "r": "replace", "k": "both"}
    letter = terminal.choose(f"[c]onfirm {twin.id} instead, [r]eplace its words, or [K]eep both?", "crk", "k")
    kept = await memories.settle_twin(caller, memory.id, twin.id, choices[letter])
    terminal.say("Both are kept." if letter == "k" else f"Only {kept.id} is kept: {kept.text}")
    return kept
