"""Accept, Reject, Not relevant and Undo."""

from sqlmodel import Session

from bot.errors import NotAllowed
from bot.jobs import inbox
from bot.kinds import MUTABLE_KINDS, Reason
from bot.memory.drafts import clean_note, clean_paths
from bot.memory.records import Memory, Viewer
from bot.memory.words import gone_words
from bot.review import feedback, records
from bot.review.findings import Finding
from bot.review.verdicts import REASON_WORDS, Verdict, standing
from bot.slack.blocks import Block, Message, context, field, modal, plain, select, text_box
from bot.slack.memories import card, card_key, split_paths
from bot.slack.thread import Threads
from bot.slack.visit import Routes, Visit

routes = Routes()


def _group(db: Session, finding_id: str, viewer: Viewer) -> list[Finding]:
    return feedback.group_of(db, records.visible_finding(db, finding_id, viewer))


def _mutes(db: Session, finding_id: str, viewer: Viewer) -> dict[str, Memory]:
    numbers = [finding.number for finding in _group(db, finding_id, viewer)]
    return {each.effect.mute.id: each.effect.mute for each in standing(db, numbers) if each.effect.mute}


@routes.paints("finding")
async def repaint_finding(visit: Visit, finding_id: str) -> None:
    async with visit.desk.posts.turn(f"{visit.channel}:{visit.request.origin.message}"):
        await visit.replace(await Threads(visit.desk).finding(finding_id, visit.actor.viewer))


async def _decide(visit: Visit, verdict: Verdict | None) -> None:
    """None takes the person's verdict back."""
    services, finding_id = visit.services, visit.request.part(0)
    before = await services.ledger.read(_mutes, finding_id, visit.actor.viewer)
    if verdict is None:
        await visit.once(
            "undo", lambda db: feedback.undo(db, finding_id, visit.actor, visit.now, whole_group=True)
        )
    # A retry after a failed post must not give the verdict again: the person may have changed it since.
    elif not await services.ledger.read(inbox.has_done, visit.request.key, "verdict"):
        await feedback.decide(
            services.ledger, services.twins, finding_id, verdict, visit.actor, visit.now, whole_group=True
        )
        await visit.once("verdict", lambda _: None)
    await repaint_finding(visit, finding_id)
    after = await services.ledger.read(_mutes, finding_id, visit.actor.viewer)
    for memory_id in before.keys() - after.keys():
        await visit.desk.posts.update(card_key(memory_id), Message(gone_words(memory_id)))
    for memory_id, mute in after.items():
        if not await visit.desk.posts.timestamp(card_key(memory_id)):
            await visit.post(card(mute), card_key(memory_id))


@routes.on("accept")
async def accept(visit: Visit) -> None:
    await _decide(visit, Verdict("accept"))


@routes.on("not_relevant")
async def not_relevant(visit: Visit) -> None:
    await _decide(visit, Verdict("reject", "not_relevant"))


@routes.on("undo")
async def undo(visit: Visit) -> None:
    if visit.request.part(1) != visit.actor.id:
        raise NotAllowed(
            "Only the person who gave a verdict can undo it. Give your own, or edit what was remembered."
        )
    await _decide(visit, None)


@routes.opens("reject")
async def reject_form(visit: Visit) -> Block:
    group = await visit.services.ledger.read(_group, visit.request.part(0), visit.actor.viewer)
    reasons = select(
        "reason", "Choose a reason", {key: words.capitalize() for key, words in REASON_WORDS.items()}
    )
    kind = group[0].kind
    hint = (
        f"Two rejections for the same reason mute minor {kind} findings." if kind in MUTABLE_KINDS else None
    )
    note = text_box(placeholder="print() is fine in scripts: their output is the point.", multiline=True)
    blocks = [
        context(plain(f"{group[0].where}: {group[0].message}", 300)),
        field(
            "reason",
            "Reason",
            reasons,
            hint,
            required=True,
        ),
        field("note", "Note", note, "With a note, I remember this as an exception."),
        field(
            "paths",
            "Where the note applies",
            text_box(", ".join(feedback.default_paths(group))),
            "Empty means the whole repository.",
        ),
    ]
    return modal("Reject finding", blocks, "reject_form", "Reject")


@routes.on(
    "reject_form",
    note=lambda fields: clean_note(fields.get("note")),
    paths=lambda fields: clean_paths(split_paths(fields.get("paths", ""))),
)
async def reject(visit: Visit) -> None:
    fields = visit.request.fields
    reason: Reason = next((known for known in REASON_WORDS if known == fields.get("reason")), "other")
    note = clean_note(fields.get("note"))
    paths = split_paths(fields["paths"]) if note and "paths" in fields else None
    await _decide(visit, Verdict("reject", reason, note, paths))
