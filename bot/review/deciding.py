"""Giving a verdict on a finding, and taking it back."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlmodel import Session, col, delete, select, update

from bot.errors import Refused
from bot.kinds import MUTABLE_KINDS
from bot.memory import editing
from bot.memory.actors import Actor
from bot.memory.drafts import Draft, clean, clean_note, clean_paths
from bot.memory.forgetting import take_back
from bot.memory.globs import escape_glob
from bot.memory.records import Memory, Scope
from bot.memory.rows import live_row, to_memory, touch, wording
from bot.memory.teaching import vouched_for_by
from bot.review.findings import Finding
from bot.review.outlets import queue_redraw
from bot.review.records import latest_sightings, to_finding, visible_finding
from bot.review.verdicts import REASON_WORDS, Verdict, default_paths, effect_of, verdict_of
from bot.store.queries import among
from bot.store.tables import FindingRow, MemoryRow, ReviewRow, VerdictRow

# Learning a mute from two rejections of one kind, for one reason, in one repository.


_NEVER_MUTES = ("security_concern", "other")


def learn_mute(db: Session, click: VerdictRow, draft: Draft, actor: Actor) -> None:
    scope = Scope(click.repo, conversation=click.conversation)
    countable = click.verdict == "reject" and click.reason not in _NEVER_MUTES and click.kind in MUTABLE_KINDS
    if not (countable and click.reach != "change" and actor.may_write(scope)) or _already_muted(db, click):
        return
    same_findings = select(VerdictRow.click).where(
        col(VerdictRow.finding).in_(select(VerdictRow.finding).where(VerdictRow.click == click.click))
    )
    partner = db.exec(
        select(VerdictRow).where(
            VerdictRow.kind == click.kind,
            VerdictRow.repo == click.repo,
            VerdictRow.reason == click.reason,
            VerdictRow.reach != "change",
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


_DOUBTS = ("times_rejected", "times_hidden", "quiet_reviews", "paths_gone")


def group_of(db: Session, clicked: FindingRow) -> list[Finding]:
    members = latest_sightings(db, FindingRow.lead == clicked.lead)
    return [
        finding
        for finding in members
        if finding.state not in ("muted", "doubtful") or finding.number == clicked.number
    ]


def give(
    db: Session, finding_id: str, verdict: Verdict, actor: Actor, now: datetime,
    *, whole_group: bool, twin: str | None,
) -> None:  # fmt: skip
    """`twin` is a stored memory that search found to say what the finding's lesson says."""
    row = visible_finding(db, finding_id, actor.viewer)
    finding = to_finding(row)
    findings = group_of(db, row) if whole_group else [finding]
    verdict = _made_exact(verdict, findings)

    earlier = _own_clicks(db, [each.number for each in findings], actor)
    if len(earlier) == 1 and _repeats(db, earlier[0], verdict):
        return
    for click in earlier:
        _take_back(db, click, actor, now)

    def record(number: int) -> VerdictRow:
        return VerdictRow(
            finding=number, click=finding.number, person_id=actor.id, person=actor.signature, at=now,
            verdict=verdict.verdict, reason=verdict.reason, repo=row.repo, kind=row.kind,
            conversation=row.conversation, reach=verdict.reach,
        )  # fmt: skip

    click = record(finding.number)
    click.note = verdict.note
    scope = Scope(row.repo, verdict.paths or (), row.language, row.conversation)
    draft = _about(db, row, Draft("", scope=scope))
    if verdict.verdict == "accept":
        _accept(db, click, finding, draft, actor, twin)
    else:
        _reject(db, click, finding, verdict, draft, actor)
    db.add_all([click, *(record(each.number) for each in findings if each.number != finding.number)])
    db.flush()
    learn_mute(db, click, draft, actor)
    queue_redraw(db, [each.number for each in findings], now)


def _made_exact(verdict: Verdict, findings: Sequence[Finding]) -> Verdict:
    """With the paths that its note will cover."""
    verdict = replace(verdict, note=clean_note(verdict.note))
    if verdict.paths is not None and verdict.reach != "change":
        return replace(verdict, paths=clean_paths(verdict.paths), reach="place")
    if not verdict.note or verdict.verdict == "accept" or verdict.reach == "change":
        return replace(verdict, paths=())
    # A title has no folder, and no paths would mean the whole repository.
    if verdict.reach == "code" or not findings[0].path:
        files = dict.fromkeys(f"/{escape_glob(finding.path)}" for finding in findings if finding.path)
        return replace(verdict, paths=tuple(files), reach="code")
    return replace(verdict, paths=default_paths(findings))


def undo(db: Session, finding_id: str, actor: Actor, now: datetime, *, whole_group: bool = False) -> None:
    row = visible_finding(db, finding_id, actor.viewer)
    clicks = _own_clicks(
        db, [each.number for each in group_of(db, row)] if whole_group else [row.number], actor
    )
    if not clicks:
        raise Refused(
            "You have no verdict on this finding to undo. Give your own, or edit what was remembered."
        )
    for click in clicks:
        _take_back(db, click, actor, now)
    queue_redraw(db, [each.number for each in group_of(db, row)], now)


def teach(db: Session, finding_id: str, draft: Draft, actor: Actor, now: datetime) -> Memory:
    """A person's own words about a finding. They are tied to the check that raised it."""
    row = visible_finding(db, finding_id, actor.viewer)
    if draft.type == "exception":
        rule = row.rule or next(iter(row.memory_ids), None)
    else:
        rule = None if row.rule in row.memory_ids or draft.type == "mute" else row.rule
    return editing.create(db, replace(_about(db, row, draft), rule=rule), actor, now)


def _about(db: Session, finding: FindingRow, draft: Draft) -> Draft:
    review = db.get_one(ReviewRow, finding.review_id)
    return replace(
        draft,
        source=f"F{finding.number} in {review.label if review.link else f'review R{review.id}'}",
        source_url=review.url or (review.link or {}).get("url"),
        kind=finding.kind,
        finding=finding.number,
    )


def _own_clicks(db: Session, numbers: Sequence[int], actor: Actor) -> list[VerdictRow]:
    own = VerdictRow.person_id == actor.id
    clicked = select(VerdictRow.click).where(own, among(VerdictRow.finding, numbers))
    query = select(VerdictRow).where(
        own, VerdictRow.finding == VerdictRow.click, col(VerdictRow.click).in_(clicked)
    )
    return list(db.exec(query))


def _repeats(db: Session, click: VerdictRow, verdict: Verdict) -> bool:
    effect = effect_of(db, click)
    moved = (
        effect.created is not None
        and effect.created.type == "exception"
        and effect.created.scope.paths != verdict.paths
    )
    return (
        verdict_of(click) == replace(verdict, paths=None, until=None, said_by=None)
        and not moved
        and bool(effect.created or effect.confirmed)
    )


def _cited(db: Session, finding: Finding) -> list[MemoryRow]:
    return [row for memory_id in finding.memory_ids if (row := live_row(db, memory_id))]


def _accept(
    db: Session, click: VerdictRow, finding: Finding, draft: Draft, actor: Actor, twin: str | None
) -> None:
    confirming = _cited(db, finding) or _twins(db, finding, draft.scope, twin)
    for row in confirming:
        before = {"at": row.confirmed_at.isoformat()} | {name: getattr(row, name) for name in _DOUBTS}
        click.confirmed = click.confirmed | {f"M{row.id}": before}
        editing.log(db, row, f"accepted {finding.id}", actor.signature, click.at)
        editing.mark_confirmed(db, row, click.at)
    if confirming:
        return
    if finding.lesson and actor.may_write(draft.scope):
        draft = replace(draft, text=finding.lesson, rule=finding.rule, rationale=click.note)
    else:
        draft = replace(draft, type="decision", text=_decision("Accepted", finding), rationale=click.note)
    click.created = editing.insert(db, [draft], actor.signature, click.at)[0].number


def _twins(db: Session, finding: Finding, scope: Scope, twin: str | None) -> list[MemoryRow]:
    if not finding.lesson:
        return []
    candidates = select(MemoryRow).where(
        col(MemoryRow.type).in_(["convention", "incident", "preference"]),
        ~col(MemoryRow.disabled),
        (col(MemoryRow.rule) == (finding.rule or ""))
        | (col(MemoryRow.id) == int((twin or "M0")[1:]))
        | col(MemoryRow.text).icontains(finding.lesson.rstrip("."), autoescape=True),
    )
    for row in db.exec(candidates.order_by(col(MemoryRow.id))):
        memory = to_memory(row)
        same = (
            memory.id == twin
            or wording(row.text) == wording(finding.lesson)
            or (row.rule and row.rule == finding.rule)
        )
        applies = memory.scope.covers_review(scope.repo, scope.conversation)
        if same and applies and memory.scope.covers_file(finding.path, finding.language):
            return [row]
    return []


def _reject(
    db: Session, click: VerdictRow, finding: Finding, verdict: Verdict, draft: Draft, actor: Actor
) -> None:
    if verdict.reach == "change" and not (verdict.reason or verdict.note):
        return  # A bare dismissal, such as a resolved thread, says nothing about the finding or its rule.
    cited = _cited(db, finding)
    for row in cited:
        row.times_rejected += 1
    click.against = [f"M{row.id}" for row in cited]
    reason = REASON_WORDS[verdict.reason or "other"]
    if verdict.note and verdict.reach != "change":
        overridden = finding.rule or next(iter(click.against), None)
        rationale = _decision("Rejected", finding, reason)
        draft = replace(draft, type="exception", text=verdict.note, rationale=rationale, rule=overridden)
        code = finding.quote or finding.where if verdict.reach == "code" else None
        draft = clean(replace(draft, until=verdict.until, said_by=verdict.said_by, code=code))
        actor.require_scope(draft.scope)
    else:
        draft = replace(
            draft, type="decision", text=_decision("Rejected", finding, reason), rationale=verdict.note
        )
    click.created = editing.insert(db, [draft], actor.signature, click.at)[0].number


def _decision(verb: str, finding: Finding, reason: str | None = None) -> str:
    what = f"{verb} the {finding.kind} finding at {finding.where}" + (f" ({reason})" if reason else "")
    # A finding that cites a memory may quote it, and the quote would outlive a forget.
    if finding.memory_ids:
        return f"{what}, which cited {', '.join(finding.memory_ids)}."
    return f"{what}: {finding.message[:300]}"


def _take_back(db: Session, click: VerdictRow, actor: Actor, now: datetime) -> None:
    if click.created and (row := live_row(db, str(click.created))) and not _others_hold(db, row, actor):
        take_back(db, row, actor.signature, now)
    if click.mute and (row := live_row(db, str(click.mute))):
        take_back(db, row, actor.signature, now)
        db.exec(update(VerdictRow).where(col(VerdictRow.mute) == click.mute).values(mute=None))
    for memory_id, before in click.confirmed.items():
        if (row := live_row(db, memory_id)) and row.confirmed_at == click.at:
            row.sqlmodel_update({name: before[name] for name in _DOUBTS})
            row.confirmed_at = datetime.fromisoformat(before["at"])
            editing.log(db, row, f"undid accepting F{click.click}", actor.signature, now)
            touch(db, row)
    for memory_id in click.against:
        if (row := live_row(db, memory_id)) and row.confirmed_at <= click.at:
            row.times_rejected = max(row.times_rejected - 1, 0)
    db.exec(
        delete(VerdictRow).where(col(VerdictRow.click) == click.click, col(VerdictRow.person_id) == actor.id)
    )


def _others_hold(db: Session, row: MemoryRow, actor: Actor) -> bool:
    """What someone else has since accepted, kept or corrected is not one person's to undo."""
    return _hand_over(db, row) or bool(vouched_for_by(db, row, actor))


def _hand_over(db: Session, row: MemoryRow) -> bool:
    """A convention that someone else has accepted since now rests on their verdict."""
    memory_id = f"M{row.id}"
    later = select(VerdictRow).where(VerdictRow.verdict == "accept", VerdictRow.at >= row.created_at)
    for heir in db.exec(later.order_by(col(VerdictRow.id))):
        if memory_id in heir.confirmed and heir.created is None and heir.conversation == row.conversation:
            heir.created, row.author = row.id, heir.person
            heir.confirmed = {key: value for key, value in heir.confirmed.items() if key != memory_id}
            touch(db, row)
            return True
    return False
