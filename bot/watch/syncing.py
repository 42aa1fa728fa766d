"""Making a pull request agree with the ledger: findings, threads, the summary and the commit status."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from bot.errors import Refused
from bot.kinds import Reason
from bot.memory.actors import id_of, name_of
from bot.review import feedback
from bot.review.findings import Finding, risk, short_hash
from bot.review.report import Review
from bot.review.verdicts import REASON_WORDS, Standing, Verdict, last_verdicts, standing
from bot.store.pull_tables import PullCommentRow
from bot.watch import audience, members, outcomes, tracking, wording
from bot.watch.posting import Poster
from bot.watch.tracking import Tracked

_log = logging.getLogger(__name__)
_DISMISSALS: dict[str | None, Reason] = {"invalid": "false_positive", "wont_fix": "not_relevant"}
_SETTLED = ("fixed", "replaced", "rejected")
_NEWS = {
    "fixed": "Fixed in {commit}.",
    "replaced": "This code changed in {commit}, but the problem is still there as a new finding.",
    "rejected": "Dismissed by {person}.",
    "accepted": "Accepted by {person}.",
    "open": "This finding is open again, as of {commit}.",
}


@contextmanager
def _optional(tracked: Tracked, what: str) -> Iterator[None]:
    """A locked conversation or a missing permission must not stop the other steps."""
    try:
        yield
    except Refused as error:
        _log.warning("could not %s on %s: %s", what, tracked.link.label, error)


async def sync(tracked: Tracked) -> None:
    if (review := await members.latest_review(tracked)) is None:
        return
    with _optional(tracked, "read the threads"):
        await _take_dismissals(tracked, review)
    if tracked.pull.state == "merged":
        await _record_outcomes(tracked, review)
    if tracked.pull.state != "open":
        return
    review, poster = await _as_decided(tracked, review), Poster(tracked.services, tracked.link)
    if tracked.watch.post == "all":
        with _optional(tracked, "post findings"):
            tracked = await _post_new(tracked, review, poster)
    if tracked.watch.post == "all" or (tracked.watch.post == "accepted" and tracked.comments):
        with _optional(tracked, "post the summary"):
            await _put_summary(tracked, review, poster)
        with _optional(tracked, "update threads"):
            await _update_threads(tracked, review, poster)
    if tracked.watch.status != "off":
        with _optional(tracked, "set the commit status"):
            await _set_status(tracked, review)


async def _take_dismissals(tracked: Tracked, review: Review) -> None:
    """A thread that a member resolved as invalid or won't-fix is a rejection, until it is opened again."""
    followed = {c.thread: c for c in tracked.comments if c.thread and c.shown not in ("fixed", "replaced")}
    # Only GitHub keeps a reason.
    threads = (
        await tracked.forge.threads(tracked.link) if followed and tracked.watch.forge == "github" else []
    )
    for thread in threads:
        if (comment := followed.get(thread.id)) is None:
            continue
        reason = _DISMISSALS.get(thread.reason) if thread.resolved else None
        if reason and thread.resolved_by and not comment.resolved_by:
            if not (caller := await members.admit(tracked, thread.resolved_by, review, None)):
                continue
            if comment.shown != "rejected":
                await feedback.decide(caller, f"F{comment.lead}", Verdict("reject", reason), whole_group=True)
            await tracked.update_comment(comment, resolved_by=caller.actor.signature, shown="rejected")
        elif comment.resolved_by and not thread.resolved:
            caller = await members.as_member(tracked, comment.resolved_by, review, None)
            with _optional(tracked, "undo a dismissal"):
                await feedback.undo(caller, f"F{comment.lead}", whole_group=True)
            await tracked.update_comment(comment, resolved_by=None, shown="open")


async def _record_outcomes(tracked: Tracked, review: Review) -> None:
    services, merged = tracked.services, None
    with _optional(tracked, "read the merged diff"):
        if (await tracked.forge.pull_request(tracked.link)).sha != review.sha:
            merged = (await tracked.forge.fetch(tracked.link)).diff
    await services.ledger.write(outcomes.record, review, tracked.pull.gone, merged, services.clock.now())


async def _as_decided(tracked: Tracked, review: Review) -> Review:
    """With the verdicts that were given, or taken back, since it was saved."""
    last = await tracked.services.ledger.read(last_verdicts, [finding.number for finding in review.findings])

    def decided(finding: Finding) -> Finding:
        if last.get(finding.number) == "reject":
            return replace(finding, state="dismissed")
        # A value that was once rejected as no secret is dismissed with no verdict of its own.
        is_undone = finding.state == "dismissed" and not (finding.first or finding.secret)
        return replace(finding, state="open") if is_undone else finding

    review = replace(review, findings=tuple(map(decided, review.findings)))
    return replace(review, risk=risk(finding.severity for finding in review.having("open")))


async def _post_new(tracked: Tracked, review: Review, poster: Poster) -> Tracked:
    posted = {comment.lead for comment in tracked.comments}
    new = [group for group in review.groups() if group[0].lead not in posted]
    raised = await tracked.services.ledger.read(outcomes.raised, review.subject)
    past = {finding.lead for finding in raised} - posted - {group[0].lead for group in new}
    if not (await poster.recover(past, tracked.pull.key) or new):
        return tracked
    if new:
        readers = await audience.of_watched(tracked.services, tracked.link)
        await poster.findings(review, new, readers, pull=tracked.pull.key)
    return await tracking.load(tracked.services, tracked.pull.key) or tracked


async def _put_summary(tracked: Tracked, review: Review, poster: Poster) -> None:
    pull, name = tracked.pull, f"summary:{tracked.pull.key}"
    text = wording.summary(review, pull.gone, {comment.lead: comment.url for comment in tracked.comments})
    if (digest := short_hash(text)) == pull.summary_hash:
        return None
    body, forge, link = f"{text}\n\n{poster.marker(name)}", tracked.forge, tracked.link
    if pull.summary_id and await forge.edit_comment(link, pull.summary_id, body):
        return await tracked.update(summary_hash=digest)
    if comment := await poster.find(name):
        await forge.edit_comment(link, comment.id, body)
    else:
        comment = await forge.add_comment(link, body)
    threads = [*pull.threads, *filter(None, [comment.thread])]
    return await tracked.update(summary_id=comment.id, summary_hash=digest, threads=threads)


async def _update_threads(tracked: Tracked, review: Review, poster: Poster) -> None:
    ledger, present = tracked.services.ledger, {finding.lead for finding in review.findings}
    raised = await ledger.read(outcomes.raised, review.subject)
    for comment in tracked.comments:
        if not (comment.thread and (group := [f for f in raised if f.lead == comment.lead])):
            continue
        given = await ledger.read(standing, [finding.number for finding in group])
        verdict = given[-1] if given else None
        state = _state_of(group, comment.lead in present, verdict, tracked)
        if state != comment.shown:
            await _announce(tracked, review, poster, comment, state, verdict)


def _state_of(group: Sequence[Finding], is_reported: bool, verdict: Standing | None, tracked: Tracked) -> str:
    gone = {tracked.pull.gone.get(str(finding.number)) for finding in group}
    if verdict and verdict.verdict.verdict == "reject":
        return "rejected"
    if not is_reported and None not in gone:
        return "replaced" if "replaced" in gone else "fixed"
    return "accepted" if verdict else "open"


async def _announce(
    tracked: Tracked,
    review: Review,
    poster: Poster,
    comment: PullCommentRow,
    state: str,
    verdict: Standing | None,
) -> None:
    is_verdict = state in ("accepted", "rejected")
    was_said_here = is_verdict and verdict and id_of(verdict.person).startswith(f"{tracked.watch.forge}:")
    if not (was_said_here or (state, comment.shown) == ("open", "accepted")):
        person = await _decider(tracked, verdict) if is_verdict and verdict else ""
        news = _NEWS[state].format(commit=(review.sha or "")[:7], person=person)
        await poster.reply(f"F{comment.lead}:{comment.updates}:{state}", comment.thread, news)
    if comment.thread and (state in _SETTLED or comment.shown in _SETTLED):
        await tracked.forge.resolve(tracked.link, comment.thread, state in _SETTLED)
    await tracked.update_comment(comment, shown=state, updates=comment.updates + 1)


async def _decider(tracked: Tracked, standing: Standing) -> str:
    """The note stays where it was written, and so does a name if anyone can read the pull request."""
    is_private = (await tracked.forge.repository(tracked.link.repo)).private
    person = wording.line(name_of(standing.person), 80) if is_private else "the team"
    reason = standing.verdict.reason
    return f"{person} ({REASON_WORDS[reason]})" if reason not in (None, "other") else person


async def _set_status(tracked: Tracked, review: Review) -> None:
    if not (sha := review.sha or tracked.pull.head):
        return
    state, words = wording.status(review, tracked.watch.status)
    digest = short_hash(sha, state, words)
    if digest != tracked.pull.status_hash and await tracked.forge.set_status(tracked.link, sha, state, words):
        await tracked.update(status_hash=digest)


async def after_comment(tracked: Tracked) -> None:
    services = tracked.services
    await services.ledger.write(tracking.share_verdicts, services.clock.now())
    if tracked.comments and (fresh := await tracking.load(services, tracked.pull.key)):
        await sync(fresh)
