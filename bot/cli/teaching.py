"""`precedent feedback` and `precedent teach`."""

from collections.abc import Callable, Sequence

from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.feedback import deciding
from bot.feedback.verdicts import STILL_RAISED, Effect, Verdict
from bot.kinds import Reason
from bot.memory import editing, teaching
from bot.memory.details import memory_json
from bot.memory.drafts import Draft
from bot.memory.records import Memory
from bot.review.mutes import is_serious
from bot.review.records import to_finding, visible_finding
from bot.wiring import Services


def show_effect(terminal: Terminal, effect: Effect) -> None:
    for memory in effect.memories:
        verb = "Confirmed" if memory in effect.confirmed else "Remembered as"
        show_memory(terminal, memory, f"{verb} {memory.id}")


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
    async with install.opened(terminal) as services:
        actor, now, effect = install.operator(), services.clock.now(), Effect()
        if word == "undo":
            await services.ledger.write(deciding.undo, finding_id, actor, now)
            terminal.say("Your verdict is undone, with what it created.")
        else:
            effect = await deciding.decide(services.ledger, services.twins, finding_id, verdict, actor, now)
        terminal.emit(
            {"finding": finding_id.upper(), "verdict": word, "memories": [*map(memory_json, effect.memories)]}
        )
        show_effect(terminal, effect)
        finding = to_finding(await services.ledger.read(visible_finding, finding_id, actor.viewer))
        if note and word in reasons and finding.origin == "check" and is_serious(finding):
            terminal.say(STILL_RAISED)
        if effect.mute:
            terminal.say(f"Lift the mute with `precedent memory forget {effect.mute.id}`.")
        await install.index_changes(terminal, services)


async def teach_draft(terminal: Terminal, draft: Callable[[], Draft]) -> None:
    async with install.opened(terminal) as services:
        actor = install.operator()
        memory = await services.ledger.write(editing.create, draft(), actor, services.clock.now())
        show_memory(terminal, memory, f"Remembered as {memory.id}")
        if memory.type == "exception":
            terminal.say(
                "It silences a check only if it names the flagged call, such as print(), or the rule's id."
            )
        await install.ready_to_search(terminal, services)
        twin = await teaching.closest(services.twins, memory, actor)
        terminal.emit(memory_json(memory) | {"close_to": twin.id if twin else None})
        if twin:
            await _settle(terminal, services, memory, twin)
        await install.index_changes(terminal, services)


async def _settle(terminal: Terminal, services: Services, memory: Memory, twin: Memory) -> None:
    if not terminal.interactive:
        return terminal.note(f'This is close to {twin.id}: "{twin.text}" Both are kept.')
    show_memory(terminal, twin, f"This is close to {twin.id}")
    choices: dict[str, teaching.Choice] = {"c": "confirm", "r": "replace", "k": "both"}
    letter = terminal.choose(f"[c]onfirm {twin.id} instead, [r]eplace it, or [K]eep both?", "crk", "k")
    kept = await services.ledger.write(
        teaching.settle, memory.id, twin.id, choices[letter], install.operator(), services.clock.now()
    )
    return terminal.say("Both are kept." if letter == "k" else f"Only {kept.id} is kept: {kept.text}")
