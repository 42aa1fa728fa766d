"""A finding's thread on a pull request: saying what became of it, and hearing a member's Resolve."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.memory.actors import id_of, name_of
from bot.review import feedback
from bot.review.fates import Fate
from bot.review.report import Review
from bot.review.verdicts import REASON_WORDS, Verdict, verdict_of
from bot.store.pull_tables import PullCommentRow
from bot.store.tables import VerdictRow
from bot.watch import members, wording
from bot.watch.posting import Poster
from bot.watch.tracking import Tracked

_SETTLED = ("fixed", "left", "rejected")
_NOT_A_DISMISSAL = ""
"""In `resolved_by`: the thread was resolved before its finding came back, and could not be opened again."""


@dataclass(frozen=True, slots=True)
class _Thread:
    comment: PullCommentRow
    group: Sequence[Fate]

    @property
    def speaker(self) -> Fate:
        """The finding that stands for the group: an open one, or else the last to be closed."""

        def weight(fate: Fate) -> tuple[bool, bool, int]:
            move = fate.closing or fate.answer
            return fate.state in ("open", "ignored"), fate.state == "dismissed", move.id if move else 0

        return max(self.group, key=weight)

    @property
    def state(self) -> str:
        fate = self.speaker
        if fate.state in ("open", "ignored"):
            return "accepted" if fate.verdict else "open"
        return "rejected" if fate.state == "dismissed" else fate.state

    @property
    def shown(self) -> str:
        return self.comment.shown.partition(":")[0]


def _threads(tracked: Tracked, fates: Sequence[Fate]) -> list[_Thread]:
    groups: dict[int, list[Fate]] = {}
    for fate in (fate for fate in fates if fate.was_shown):
        groups.setdefault(fate.finding.lead, []).append(fate)
    return [_Thread(c, groups[c.lead]) for c in tracked.comments if c.thread and c.lead in groups]


async def take_dismissals(tracked: Tracked, review: Review, fates: Sequence[Fate]) -> bool:
    """A member's Resolve dismisses a finding on this change, until the thread is opened again.

    Returns whether a verdict was given or taken back.
    """
    followed = {
        each.comment.thread: each
        for each in _threads(tracked, fates)
        if each.comment.resolved_by is not None or not {each.state, each.shown} & {*_SETTLED}
    }
    has_changed = False
    for thread in await tracked.forge.threads(tracked.link) if followed else ():
        if (ours := followed.get(thread.id)) is None:
            continue
        comment, finding_id = ours.comment, ours.speaker.finding.id
        if comment.resolved_by is None and thread.resolved and thread.resolved_by:
            is_ours = thread.resolved_by.id == (await tracked.forge.identity(tracked.watch.repo)).id
            if caller := not is_ours and await members.admit(tracked, thread.resolved_by, review, None):
                await feedback.decide(caller, finding_id, Verdict("reject", reach="change"), whole_group=True)
                await tracked.update_comment(comment, resolved_by=caller.actor.signature, shown="rejected")
                has_changed = True
        elif comment.resolved_by is not None and not thread.resolved:
            verdict = ours.speaker.verdict
            if verdict and verdict.person == comment.resolved_by and verdict.reach == "change":
                caller = await members.as_member(tracked, verdict.person, review, None)
                await feedback.undo(caller, finding_id, whole_group=True)
                has_changed = True
            shown = "open" if has_changed and ours.shown == "rejected" else comment.shown
            await tracked.update_comment(comment, resolved_by=None, shown=shown)
    return has_changed


async def update(tracked: Tracked, review: Review, fates: Sequence[Fate], poster: Poster) -> None:
    for each in _threads(tracked, fates):
        comment, state, answer = each.comment, each.state, each.speaker.answer
        # With the answer to someone's "fixed", so that each such claim is answered once.
        latest = f"{state}:{answer.id}" if answer and state not in _SETTLED else state
        if latest == comment.shown or (state == each.shown and not answer):
            continue
        if news := await _news(tracked, review, each):
            await poster.reply(f"F{comment.lead}:{comment.updates}:{state}", comment.thread, news)
        resolved_by = comment.resolved_by
        if comment.thread and (state in _SETTLED) != (each.shown in _SETTLED):
            is_done = await tracked.forge.resolve(tracked.link, comment.thread, state in _SETTLED)
            resolved_by = None if is_done or state in _SETTLED else _NOT_A_DISMISSAL
        await tracked.update_comment(
            comment, shown=latest, updates=comment.updates + 1, resolved_by=resolved_by
        )


async def _news(tracked: Tracked, review: Review, thread: _Thread) -> str:
    fate, state = thread.speaker, thread.state
    if state in ("fixed", "left") or state == thread.shown:
        return wording.fate_text(fate)
    if state == "open":
        is_back = thread.shown in _SETTLED
        return f"This finding is open again, as of {(review.sha or '')[:7]}." if is_back else ""
    if fate.verdict and id_of(fate.verdict.person).startswith(f"{tracked.watch.forge}:"):
        return ""  # It was said here.
    if verdict := fate.verdict or fate.holding:
        elsewhere = "" if fate.verdict else ", on the same code in another review"
        verb = "Accepted" if state == "accepted" else "Dismissed"
        return f"{verb} by {await _decider(tracked, verdict)}{elsewhere}."
    return "Waived by its author." if fate.finding.waiver else "The team has muted findings like this one."


async def _decider(tracked: Tracked, verdict: VerdictRow) -> str:
    """The note stays where it was written, and so does a name if anyone can read the pull request."""
    is_private = (await tracked.forge.repository(tracked.link.repo)).private
    person = wording.line(name_of(verdict.person), 80) if is_private else "the team"
    reason = verdict_of(verdict).reason
    return f"{person} ({REASON_WORDS[reason]})" if reason not in (None, "other") else person
