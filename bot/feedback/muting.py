"""Learning a mute from two rejections of one kind, for one reason, in one repository."""

from dataclasses import replace

from sqlmodel import Session, col, select

from bot.feedback.verdicts import REASON_WORDS, verdict_of
from bot.kinds import MUTABLE_KINDS
from bot.memory import editing
from bot.memory.actors import Actor
from bot.memory.drafts import Draft
from bot.memory.records import Scope
from bot.memory.rows import to_memory
from bot.store.tables import MemoryRow, VerdictRow

_NEVER_MUTES = ("security_concern", "other")


def learn_mute(db: Session, click: VerdictRow, draft: Draft, actor: Actor) -> None:
    scope = Scope(click.repo, conversation=click.conversation)
    countable = click.verdict == "reject" and click.reason not in _NEVER_MUTES and click.kind in MUTABLE_KINDS
    if not (countable and actor.may_write(scope)) or _already_muted(db, click):
        return
    same_findings = select(VerdictRow.click).where(
        col(VerdictRow.finding).in_(select(VerdictRow.finding).where(VerdictRow.click == click.click))
    )
    partner = db.exec(
        select(VerdictRow).where(
            VerdictRow.kind == click.kind,
            VerdictRow.repo == click.repo,
            VerdictRow.reason == click.reason,
            VerdictRow.conversation == click.conversation,
            VerdictRow.finding == VerdictRow.click,
            col(VerdictRow.click).not_in(same_findings),
            # Rejections that made a mute once do not make it again after a person has removed it.
            col(VerdictRow.mute).is_(None),
        )
    ).all()
    if partner:
        reason = REASON_WORDS[verdict_of(click).reason or "other"]
        text = f"Mute minor {click.kind} findings: two were rejected as {reason}."
        source = f"F{partner[0].click} and {draft.source}"
        mute = replace(draft, type="mute", text=text, scope=scope, source=source, finding=None)
        click.mute = partner[0].mute = editing.insert(db, [mute], actor.signature, click.at)[0].number


def _already_muted(db: Session, click: VerdictRow) -> bool:
    mutes = select(MemoryRow).where(
        MemoryRow.type == "mute",
        MemoryRow.kind == click.kind,
        MemoryRow.repo == click.repo,
        ~col(MemoryRow.disabled),
    )
    scopes = (to_memory(row).scope for row in db.exec(mutes))
    return any(
        scope.visible_in(click.conversation) and not (scope.paths or scope.language) for scope in scopes
    )
