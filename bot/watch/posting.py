"""Writing on a pull request exactly once: each comment has a marker, which is looked for first."""

from collections.abc import Iterable, Sequence

from sqlmodel import Session, update

from bot.caller import Caller
from bot.errors import Refused
from bot.forges.links import Link
from bot.forges.markdown import marker
from bot.forges.types import PostedComment
from bot.memory.words import count
from bot.review import fates, records, reviews
from bot.review.findings import Finding, short_hash
from bot.review.report import Review
from bot.services import Services
from bot.store.pull_tables import PullCommentRow
from bot.store.queries import among
from bot.store.tables import FindingRow, ReviewRow
from bot.watch import audience, reviewing, tracking, wording
from bot.watch.audience import Audience

_MOST_INLINE = 5
_MOST_LISTED = 50
_Group = Sequence[Finding]


class Poster:
    """For one job. It lists the bot's earlier comments once, and only if there is something to post."""

    def __init__(self, services: Services, link: Link) -> None:
        self._services, self._link, self._forge = services, link, services.forges[link.forge]
        self._own: list[PostedComment] | None = None

    def marker(self, name: str) -> str:
        return marker(short_hash(self._services.ledger.identity, name))

    async def find(self, name: str) -> PostedComment | None:
        if self._own is None:
            self._own = await self._forge.own_comments(self._link)
        wanted = self.marker(name)
        return next((comment for comment in self._own if wanted in comment.body), None)

    async def reply(self, name: str, thread: str | None, body: str) -> PostedComment:
        """`name` must be the same when a job runs again."""
        signed = f"{body}\n\n{self.marker(name)}"
        return await self.find(name) or await self._forge.reply(self._link, thread, signed)

    async def findings(
        self,
        review: Review,
        groups: Sequence[_Group],
        audience: Audience,
        *,
        pull: str | None,
        intro: str = "",
    ) -> str:
        """Post these, and return the first post's address. `pull` is the key to follow them under."""
        first, shown = _MOST_INLINE + _MOST_LISTED, "accepted" if intro else "open"
        url = await self._review(review, groups[:first], audience, pull, intro, _MOST_INLINE, shown)
        # A comment holds only so much.
        for start in range(first, len(groups), _MOST_LISTED):
            await self._review(review, groups[start : start + _MOST_LISTED], audience, pull, "", 0, shown)
        await self._services.ledger.write(
            lambda db: db.get_one(ReviewRow, review.number).sqlmodel_update({"published_url": url})
        )
        return url

    async def _review(
        self, review: Review, groups: Sequence[_Group], audience: Audience,
        pull: str | None, intro: str, most_inline: int, shown: str,
    ) -> str:  # fmt: skip
        name = f"review:{sorted(group[0].lead for group in groups)}"
        there = await self._comments_on(group[0].lead for group in groups)
        # The body goes last, so with it everything is there.
        body = await self.find(name)
        url = next((comment.url for comment in (body, *there.values()) if comment), self._link.url)
        if not body and (fresh := [group for group in groups if group[0].lead not in there]):
            # GitLab takes comments one by one, so an earlier try may have used some of the room.
            room = max(most_inline - sum(bool(comment.path) for comment in there.values()), 0)
            comments = [wording.inline(g, review, audience, self._mark(g)) for g in fresh[:room]]
            text = "\n\n".join(filter(None, [intro, self._listing(fresh[room:], review, audience)]))
            signed = text and f"{text}\n\n{self.marker(name)}"
            posted = await self._forge.submit_review(self._link, review.sha, signed, comments)
            there |= {
                g[0].lead: comment for g, comment in zip(fresh, posted.comments, strict=False) if comment
            }
            url = posted.url

        def record(db: Session) -> None:
            numbers = [finding.number for group in groups for finding in group]
            db.exec(update(FindingRow).where(among(FindingRow.number, numbers)).values(published=True))
            if pull is None:
                return
            for lead in (group[0].lead for group in groups):
                db.merge(_row(lead, pull, there.get(lead), url, shown))

        await self._services.ledger.write(record)
        return url

    async def recover(self, leads: Iterable[int], pull: str) -> bool:
        """Follow any of these that a crash left posted but unrecorded. Returns whether there was one."""
        there = await self._comments_on(leads)
        rows = [_row(lead, pull, comment, comment.url, "open") for lead, comment in there.items()]
        if rows:
            await self._services.ledger.write(lambda db: [db.merge(row) for row in rows])
        return bool(rows)

    async def _comments_on(self, leads: Iterable[int]) -> dict[int, PostedComment]:
        return {lead: comment for lead in leads if (comment := await self.find(f"F{lead}"))}

    def _mark(self, group: _Group) -> str:
        return self.marker(f"F{group[0].lead}")

    def _listing(self, groups: Sequence[_Group], review: Review, audience: Audience) -> str:
        lines = [wording.listed(group, review, audience, self._mark(group)) for group in groups]
        return "\n".join([f"{count(len(groups), 'more finding')}:\n", *lines]) if groups else ""


def _row(lead: int, pull: str, comment: PostedComment | None, url: str, shown: str) -> PullCommentRow:
    """A finding that is only listed in the review's body has that address, and no thread."""
    if comment and comment.path:
        return PullCommentRow(lead=lead, pull=pull, url=comment.url, thread=comment.thread, shown=shown)
    return PullCommentRow(lead=lead, pull=pull, url=url, shown=shown)


# Post to PR: a review's accepted findings, once.


async def publish(caller: Caller, review_id: str) -> str:
    """Returns the address of what was posted. Calls for one review must take turns."""
    caller.actor.require("write")
    services, review = caller.services, await reviews.get(caller, review_id)
    if not ((link := review.link) and link.kind == "pull"):
        raise Refused("Only the review of a pull request can be posted. Copy the findings by hand.")
    watch = await services.ledger.read(tracking.watch_of, link)
    is_followed = bool(watch and review.subject == tracking.subject_of(watch, link))
    if watch and watch.post == "none":
        raise Refused(f"Posting is off for {watch.repo}. An admin can change that with `/review watch`.")
    if watch and watch.post == "all" and is_followed:
        return review.published_url or link.url
    latest = await services.ledger.read(records.latest_of, review)
    await reviews.look_again(services, (await services.ledger.read(fates.current, latest))[0])
    review, known = await services.ledger.read(fates.current, latest)
    accepted = {fate.finding.number for fate in known if fate.verdict and fate.state == "open"}

    def is_waiting(finding: Finding) -> bool:
        return finding.number in accepted and not finding.published

    groups = [waiting for group in review.groups() if (waiting := list(filter(is_waiting, group)))]
    if not groups and any(fate.verdict and fate.closing and not fate.finding.published for fate in known):
        raise Refused("What was accepted has since been fixed, or has left the change. Nothing was posted.")
    if not groups and review.published_url:
        return review.published_url
    if not groups:
        raise Refused(
            "No accepted finding is waiting to be posted. Press Accept on the ones to post, then try again."
        )
    readers = await audience.of_watched(services, link if watch else None)
    url = await Poster(services, link).findings(
        review,
        groups,
        readers,
        pull=tracking.key_of(link) if is_followed else None,
        intro=f"{count(sum(map(len, groups)), 'finding')} from Precedent, accepted by the team.",
    )
    await reviewing.follow(services, review)
    return url
