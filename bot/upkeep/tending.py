"""What one press or one word does to a memory: keep, pin, disable, share, merge or forget it."""

from functools import partial

from sqlmodel import Session

from bot.caller import Caller
from bot.learn.imports.following import pass_over
from bot.memory import editing, forgetting, memories, merging, teaching
from bot.memory.records import Memory

MARKS: dict[str, memories.Change] = {
    "keep": editing.keep,
    "snooze": editing.snooze,
    "pin": partial(editing.set_pinned, pinned=True),
    "unpin": partial(editing.set_pinned, pinned=False),
    "disable": partial(editing.set_disabled, disabled=True),
    "enable": partial(editing.set_disabled, disabled=False),
    "share": editing.share,
}
REMOVALS: dict[str, memories.Change] = {"forget": forgetting.forget, "withdraw": teaching.withdraw}
ACTIONS = MARKS | REMOVALS


async def act(caller: Caller, action: str, *memory_ids: str) -> None:
    """Do one of `ACTIONS` to all of them, or to none if one is refused."""
    await memories.change(caller, ACTIONS[action], *memory_ids)


async def merge(caller: Caller, kept_id: str, dropped_id: str) -> Memory:
    def join(db: Session) -> Memory:
        dropped = editing.visible_row(db, dropped_id, caller.actor)
        # Or the next sync of its guideline file would bring the duplicate back.
        if dropped.import_key and dropped.import_hash:
            pass_over(db, [(dropped.import_key, dropped.import_hash)])
        return merging.merge(db, kept_id, dropped_id, caller.actor, caller.now)

    return await memories.saved(caller, "merge", join)
