"""Keeping a review's thread in step with the ledger."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlmodel import Session

from bot.errors import PrecedentError, Refused
from bot.feedback import deciding
from bot.feedback.verdicts import Standing, standing
from bot.memory import policy
from bot.memory.actors import id_of, not_allowed
from bot.memory.records import Viewer
from bot.review import records
from bot.review.findings import Finding, worst_first
from bot.review.report import Review
from bot.slack.blocks import Message
from bot.slack.connection.gateway import SlackRefused
from bot.slack.connection.interaction import Workspace
from bot.slack.connection.posts import THREAD_GONE, posted
from bot.slack.reviews import summary
from bot.slack.reviews.finding_blocks import finding_message
from bot.store.queries import among
from bot.store.tables import FindingRow, PostRow

_log = logging.getLogger(__name__)
_Group = list[Finding]

FIRST_SHOWN = 5
MORE_SHOWN = 10


def _summary_key(review: Review) -> str:
    return f"summary:{review.number}"


def _finding_key(review: Review, lead: int) -> str:
    return f"finding:{review.request.channel}:{review.request.thread}:{lead}"


@dataclass(frozen=True, slots=True)
class _Layout:
    review: Review
    shown: list[_Group]
    unshown: list[_Group]
    gone: list[Finding]
    successor: int | None
    viewer: Viewer

    def due(self) -> list[_Group]:
        """What is missing of the worst five, leaving aside what earlier reviews put in this thread."""
        fresh = sorted(
            [*(g for g in self.shown if g[0].first), *self.unshown], key=lambda g: worst_first(g[0])
        )
        return [group for group in fresh[:FIRST_SHOWN] if group not in self.shown]


def _layout(db: Session, number: int) -> _Layout:
    review = records.load_review(db, number)
    viewer = policy.viewer_in(db, review.request.channel, bool(review.request.conversation))
    if not viewer.may_use(review.request.repo):
        # The link led to a renamed repository, or an admin has narrowed the channel since.
        review = replace(
            review, status="refused", error=not_allowed(review.request.repo), title=None, findings=()
        )
    groups = {_finding_key(review, group[0].lead): group for group in review.groups()}
    there = posted(db, list(groups))
    gone = review.report.gone
    return _Layout(
        review,
        shown=[group for key, group in groups.items() if key in there],
        unshown=[group for key, group in groups.items() if key not in there],
        gone=records.latest_sightings(db, among(FindingRow.number, gone)) if gone else [],
        successor=records.successor(db, review),
        viewer=viewer,
    )


def _clicked(db: Session, finding_id: str, viewer: Viewer) -> tuple[Review, _Group, list[Standing]]:
    row = records.visible_finding(db, finding_id, viewer)
    group = deciding.group_of(db, row)
    current = records.load_review(db, row.review_id)
    present = {finding.number for finding in current.findings}
    places = sorted((finding for finding in group if finding.number in present), key=worst_first)
    return current, places, standing(db, [finding.number for finding in group])


@dataclass(frozen=True, slots=True)
class Threads:
    workspace: Workspace

    async def announce(self, number: int) -> Review:
        """Post the parent message of a review that is about to be queued."""
        review = await self.workspace.services.ledger.read(records.load_review, number)
        # A job that runs twice must not paint over the results of its first run.
        if review.request.thread and await self.workspace.posts.timestamp(_summary_key(review)):
            return review
        return await self._put_summary(review, summary.working(review, "reviewing"))

    async def progress(self, number: int, text: str) -> None:
        with suppress(PrecedentError):
            review = await self.workspace.services.ledger.read(records.load_review, number)
            # A partial review's results are worth more than news of the wait.
            if review.status == "queued":
                await self.workspace.posts.update(_summary_key(review), summary.working(review, text))

    async def publish(self, review: Review) -> None:
        try:
            await self.workspace.access.is_private(review.request.channel)
            await self.show(review.number)
            if review.previous:
                await self._carry_over(review)
        except Refused as error:
            _log.warning("the review could not be posted: %s", error)
            with suppress(SlackRefused):
                notice = Message(f"I could not post {review.id} where you asked for it. {error}")
                await self.workspace.gateway.send(
                    "chat_postMessage", notice, channel=id_of(review.request.requester)
                )

    async def show(self, number: int, *, more: int | None = None, lead: int | None = None) -> None:
        """Redraw the summary and post the findings that are due.

        `more` is the count that a person saw on Show more. `lead` names one further group to post.
        """
        async with self.workspace.posts.turn(f"R{number}"):
            try:
                await self._show(number, more, lead)
            except SlackRefused as error:
                if error.code not in THREAD_GONE:
                    raise
                await self.workspace.services.ledger.write(_leave_thread, number)
                await self._show(number, None, lead)

    async def finding(self, finding_id: str, viewer: Viewer) -> Message:
        return await self._finding_message(
            *await self.workspace.services.ledger.read(_clicked, finding_id, viewer)
        )

    async def _show(self, number: int, more: int | None, lead: int | None) -> None:
        ledger = self.workspace.services.ledger
        layout = await ledger.read(_layout, number)
        due = layout.unshown[:MORE_SHOWN] if more == len(layout.unshown) else layout.due()
        due += [group for group in layout.unshown if group[0].lead == lead and group not in due]
        review = await self._put_summary(
            layout.review, await self._summary(layout, len(layout.unshown) - len(due))
        )
        if review.request.thread != layout.review.request.thread:
            return await self._show(number, None, lead)
        for group in due:
            verdicts = await ledger.read(standing, [finding.number for finding in group])
            message = await self._finding_message(review, group, verdicts)
            key = _finding_key(review, group[0].lead)
            await self.workspace.posts.create(
                key, review.request.channel or "", review.request.thread, message
            )
        return None

    async def _carry_over(self, review: Review) -> None:
        """Point still-open findings at their new lines, and retire the earlier summary's buttons."""
        ledger, posts = self.workspace.services.ledger, self.workspace.posts
        layout = await ledger.read(_layout, review.number)
        for group in [group for group in layout.shown if not group[0].first][:MORE_SHOWN]:
            message = await self.finding(group[0].id, layout.viewer)
            await posts.update(_finding_key(layout.review, group[0].lead), message)
        earlier = await ledger.read(_layout, review.previous or 0)
        if earlier.successor:
            await posts.update(_summary_key(earlier.review), await self._summary(earlier, 0))

    async def _put_summary(self, review: Review, message: Message) -> Review:
        """If the parent was deleted, this posts another and the review moves to its thread."""
        channel = review.request.channel or ""
        own_thread = await self.workspace.posts.timestamp(_summary_key(review)) == review.request.thread
        ts, thread = await self.workspace.posts.put(
            _summary_key(review), channel, None if own_thread else review.request.thread, message
        )
        if thread != review.request.thread or not review.url:
            url = await self.workspace.gateway.permalink(channel, ts)
            await self.workspace.services.ledger.write(records.amend, review.number, thread=thread, url=url)
        return replace(review, request=replace(review.request, thread=thread))

    async def _summary(self, layout: _Layout, unshown: int) -> Message:
        services, review = self.workspace.services, layout.review
        if review.status == "queued":
            return summary.working(review, "reviewing")
        memories = await services.catalog.memories()
        repos: set[str | None] = set()
        if review.report.other_repos:
            repos = {
                memory.scope.repo
                for memory in memories.values()
                if memory.guides and layout.viewer.sees(memory)
            }
        choices = sorted(filter(None, repos))
        extras = summary.SummaryContext(
            memories, layout.gone, choices, unshown, layout.successor, services.clock.now()
        )
        return summary.finished(review, extras)

    async def _finding_message(self, review: Review, group: _Group, verdicts: Sequence[Standing]) -> Message:
        services = self.workspace.services

        def url_of(finding: Finding) -> str | None:
            return (
                services.forges.line_url(review.link, review.sha, finding.path, finding.line)
                if review.link
                else None
            )

        return finding_message(group, verdicts, await services.catalog.memories(), url_of)


def _leave_thread(db: Session, number: int) -> None:
    """The message that the thread hung from was deleted, so the review needs a parent of its own."""
    records.amend(db, number, thread=None)
    if row := db.get(PostRow, f"summary:{number}"):
        db.delete(row)
