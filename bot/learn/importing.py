"""Importing memories from files, and taking an import back."""

from dataclasses import asdict, dataclass

from sqlmodel import Session

from bot.caller import Caller
from bot.learn.imports import plans, undoing
from bot.learn.imports.changes import Plan
from bot.learn.imports.entries import ImportFile, ImportSet, Selection
from bot.learn.imports.undoing import Receipt, Undone


@dataclass(frozen=True, slots=True)
class Imported:
    summary: str
    ids: list[str]
    """Of the memories that were added or edited."""
    number: int | None
    """What undoes it. None if nothing changed."""

    @classmethod
    def of(cls, plan: Plan) -> "Imported":
        return cls(plan.summary(), [memory.id for memory in plan.saved], plan.number)


async def plan(caller: Caller, files: ImportFile | ImportSet, selection: Selection | None = None) -> Plan:
    return await caller.services.ledger.read(
        lambda db: plans.plan(db, files, caller.actor, selection=selection)
    )


async def save(caller: Caller, files: ImportFile | ImportSet) -> Imported:
    def apply(db: Session) -> Plan:
        # Only the operator, who sees everything, may restore ids, authors and dates.
        return plans.apply(db, files, caller.actor, caller.now, restore=caller.viewer.all_private)

    return Imported(**await caller.write("save import", lambda db: asdict(Imported.of(apply(db))), "import"))


async def recent(caller: Caller) -> list[Receipt]:
    """Those that can be undone, the latest first."""
    receipts = await caller.services.ledger.read(undoing.recent_imports)
    return [each for each in receipts if caller.viewer.reaches(each.repo, each.conversation)]


async def undo(caller: Caller, number: int) -> Undone:
    def change(db: Session) -> tuple[int, int, tuple[str, ...]]:
        undone = undoing.undo(db, number, caller.actor, caller.now)
        return undone.removed, undone.restored, undone.kept

    removed, restored, kept = await caller.write(f"undo import {number}", change, "import")
    return Undone(removed, restored, tuple(kept))
