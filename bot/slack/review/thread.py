"""Keeping a review's thread in step with the ledger."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.errors import PrecedentError, Refused
from bot.memory import config
from bot.memory.actors import id_of
from bot.memory.records import Viewer
from bot.review import feedback, outlets, reviews
from bot.review import views as review_views
from bot.review.findings import Finding, worst_first
from bot.review.report import Review
from bot.slack.blocks import Message
from bot.slack.connection.gateway import SlackRefused
from bot.slack.connection.interaction import Workspace
from bot.slack.connection.posts import THREAD_GONE
from bot.slack.review import summary
from bot.slack.review.finding_blocks import finding_message
from bot.watch import tracking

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
    view: review_views.ReviewView
    shown: list[_Group]
    unshown: list[_Group]

    def due(self) -> list[_Group]:
        """What is missing of the worst five, leaving aside what earlier reviews put in this thread."""
        fresh = sorted(
            [*(g for g in self.shown if g[0].first), *self.unshown], key=lambda g: worst_first(g[0])
        )
        return [group for group in fresh[:FIRST_SHOWN] if group not in self.shown]


@dataclass(frozen=True, slots=True)
class Threads:
    """The outlet for reviews that were asked for in Slack."""

    workspace: Workspace

    async def audience(self, review: Review) -> Viewer:
        return await config.audience(
            self.workspace.services, review.request.channel, bool(review.request.conversation)
        )

    async def announce(self, review: Review) -> Review:
        """Post the parent message of a review that is about to be queued."""
        # A job that runs twice must not paint over the results of its first run.
        if review.request.thread and await self.workspace.posts.timestamp(_summary_key(review)):
            return review
        return await self._put_summary(review, summary.working(review, "reviewing"))

    async def progress(self, review: Review, text: str) -> None:
        # A partial review's results are worth more than news of the wait.
        if review.status == "queued":
            with suppress(PrecedentError):
                await self.workspace.posts.update(_summary_key(review), summary.working(review, text))

    async def deliver(self, review: Review) -> None:
        try:
            await self.workspace.access.is_private(review.request.channel)
            await self.show(review.number)
            if review.previous:
                await self._carry_over(review)
        except Refused as error:
            _log.warning("the review could not be posted: %s", error)
            if ":" in id_of(review.request.requester):
                return  # Nobody in Slack asked for it.
            with suppress(SlackRefused):
                notice = Message(f"I could not post {review.id} where you asked for it. {error}")
                await self.workspace.gateway.send(
                    "chat_postMessage", notice, channel=id_of(review.request.requester)
                )

    async def redraw(self, review: Review, findings: Sequence[int]) -> None:
        viewer, posts = await self.audience(review), self.workspace.posts
        with suppress(Refused):
            await self.workspace.access.is_private(review.request.channel)
            views = [await feedback.view(self.workspace.services, f"F{n}", viewer) for n in findings]
            for lead, view in {view.finding.lead: view for view in views}.items():
                key = _finding_key(review, lead)
                # The lock that a press on this message takes.
                async with posts.turn(f"{review.request.channel}:{await posts.timestamp(key)}"):
                    is_there = await posts.update(key, await self.finding(view.finding.id, viewer))
                if not is_there and view.verdicts:
                    await self.show(review.number, lead=lead)
            await self.show(review.number)
            await self._redraw_earlier(review)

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
                # The message that the thread hung from was deleted, so the review needs a parent of its own.
                await reviews.move_to_thread(self.workspace.services, number, None, None)
                await outlets.drop_post(self.workspace.services, f"summary:{number}")
                await self._show(number, None, lead)

    async def finding(self, finding_id: str, viewer: Viewer, review: Review | None = None) -> Message:
        services = self.workspace.services
        return finding_message(await feedback.view(services, finding_id, viewer, review), services.forges)

    async def permalink(self, number: int, lead: int) -> str | None:
        review = (await review_views.view(self.workspace.services, number, self)).review
        ts = await self.workspace.posts.timestamp(_finding_key(review, lead))
        return await self.workspace.gateway.permalink(review.request.channel or "", ts) if ts else None

    async def _layout(self, number: int) -> _Layout:
        view = await review_views.view(self.workspace.services, number, self)
        groups = {_finding_key(view.review, group[0].lead): group for group in view.review.groups()}
        there = await outlets.posted(self.workspace.services, list(groups))
        shown = [group for key, group in groups.items() if key in there]
        return _Layout(view, shown, [group for key, group in groups.items() if key not in there])

    async def _show(self, number: int, more: int | None, lead: int | None) -> None:
        layout = await self._layout(number)
        due = layout.unshown[:MORE_SHOWN] if more == len(layout.unshown) else layout.due()
        due += [group for group in layout.unshown if group[0].lead == lead and group not in due]
        message = await self._summary(layout.view, len(layout.unshown) - len(due))
        review = await self._put_summary(layout.view.review, message)
        if review.request.thread != layout.view.review.request.thread:
            return await self._show(number, None, lead)
        for first, *_ in due:
            message = await self.finding(first.id, layout.view.viewer, review)
            key = _finding_key(review, first.lead)
            await self.workspace.posts.create(
                key, review.request.channel or "", review.request.thread, message
            )
        return None

    async def _carry_over(self, review: Review) -> None:
        """Mark what was closed, point open findings at their new lines, and retire earlier summaries."""
        services, posts = self.workspace.services, self.workspace.posts
        view = await review_views.view(services, review.number, self)
        moved = [f.finding for f in view.fates if any(move.review_id == review.number for move in f.moves)]
        still = [group[0] for group in view.review.groups() if not group[0].first]
        keys = {_finding_key(view.review, finding.lead): finding for finding in (*still[:MORE_SHOWN], *moved)}
        for key in await outlets.posted(services, list(keys)):
            await posts.update(key, await self.finding(keys[key].id, view.viewer))
        await self._redraw_earlier(view.review)

    async def _redraw_earlier(self, review: Review) -> None:
        """The summary before this one, and the one that the thread hangs from."""
        services, posts = self.workspace.services, self.workspace.posts
        first = await reviews.first_in_thread(services, review)
        for number in sorted({first, review.previous or first} - {review.number}):
            async with posts.turn(f"R{number}"):
                if (earlier := await review_views.view(services, number, self)).successor:
                    await posts.update(_summary_key(earlier.review), await self._summary(earlier, 0))

    async def _summary(self, view: review_views.ReviewView, unshown: int) -> Message:
        services = self.workspace.services
        if view.successor and await self._is_parent(view.review):
            latest = (await review_views.view(services, view.successor, self)).review
            if latest.status not in ("queued", "refused"):
                return summary.followed(view, latest)
        by_hand = await tracking.posts_by_hand(services, view.review)
        return summary.finished(view, unshown, services.clock.now(), posts_by_hand=by_hand)

    async def _is_parent(self, review: Review) -> bool:
        return await self.workspace.posts.timestamp(_summary_key(review)) == review.request.thread

    async def _put_summary(self, review: Review, message: Message) -> Review:
        """If the parent was deleted, this posts another and the review moves to its thread."""
        channel, posts, key = review.request.channel or "", self.workspace.posts, _summary_key(review)
        own_thread = await self._is_parent(review)
        ts, thread = await posts.put(key, channel, None if own_thread else review.request.thread, message)
        if thread != review.request.thread or not review.url:
            url = await self.workspace.gateway.permalink(channel, ts)
            await reviews.move_to_thread(self.workspace.services, review.number, thread, url)
        return replace(review, request=replace(review.request, thread=thread))
