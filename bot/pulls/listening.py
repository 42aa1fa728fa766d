"""Deciding whether a comment could be for the bot, who wrote it, and answering it once."""

import re
from dataclasses import replace

from bot.caller import Caller
from bot.errors import Refused
from bot.forges.markdown import has_marker
from bot.forges.types import Account, PostedComment
from bot.memory.actors import Actor
from bot.pulls.replies import reply_to
from bot.talk import conversation, threads
from bot.talk.commands import read_command
from bot.talk.threads import Said, Situation, Turn, Venue
from bot.watch import audience, members, reviewing, syncing, wording
from bot.watch.audience import Audience
from bot.watch.posting import Poster
from bot.watch.tracking import Tracked

_QUOTED = re.compile(r"^ {0,3}>.*$", re.MULTILINE)
_UNSEEN = re.compile(r"<!--.*?-->")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_ONLY_MEMBERS = "Only people with write permission here can ask for a review, teach me or decide on findings."


class _PullThread(Venue):
    is_shared = True

    def __init__(self, tracked: Tracked, comment: PostedComment, said: Said, readers: Audience) -> None:
        self._tracked, self._comment, self._said = tracked, comment, said
        self.source, self.repo, self.readers = tracked.link.label, tracked.watch.repo, readers

    async def history(self) -> list[Turn]:
        return await threads.on_pull(self._tracked.services, self._tracked.link, self._comment)

    async def discussion(self, request: str) -> list[Turn]:
        """In a thread on the diff, that thread. Elsewhere, everything on the pull request."""
        before = self._comment if self._comment.path else None
        lines = await threads.on_pull(self._tracked.services, self._tracked.link, before)
        return [line for line in lines if line.speaker and line.key != self._said.key]

    async def link(self, key: str) -> str | None:
        return self._comment.url


async def hear(tracked: Tracked, comment: PostedComment, job: str) -> None:
    # Another install of the bot may post under a machine account, which looks like a person's.
    if not has_marker(_QUOTED.sub("", comment.body)):
        text, mentioned = _without_mention(comment.body, await tracked.forge.identity(tracked.watch.repo))
        under = next(
            (f"F{c.lead}" for c in tracked.comments if c.thread and c.thread == comment.thread), None
        )
        said = Said(
            text,
            # Top-level comments are one conversation, though GitLab gives each a thread.
            comment.thread if comment.thread and (under or comment.path) else "pull",
            threads.comment_key(comment),
            addressed=mentioned,
            under_bot=bool(under or comment.thread in tracked.pull.threads),
            finding=under,
        )
        is_heard = said.addressed or said.under_bot
        if is_heard or await threads.awaits_answer(tracked.services, tracked.pull.key, said.thread, said.key):
            await _listen(tracked, comment, said, job)
    # Someone is at the pull request, and may have resolved a thread too.
    await syncing.after_comment(tracked)


def _without_mention(body: str, me: Account) -> tuple[str, bool]:
    """What is quoted is someone else's, and a name inside code calls nobody."""
    names = "|".join(map(re.escape, ["precedent", me.login.removesuffix("[bot]")]))
    mention = re.compile(rf"(?<![\w@/])@(?:{names})(?:\[bot\])?(?![\w/-]|\.\w)[:,]? ?", re.IGNORECASE)
    said = _UNSEEN.sub("", _QUOTED.sub("", body))
    return mention.sub("", said).strip(), bool(mention.search(_CODE.sub("", said)))


async def _listen(tracked: Tracked, comment: PostedComment, said: Said, job: str) -> None:
    services, may_post = tracked.services, tracked.watch.post != "none"
    review, poster = await members.latest_review(tracked), Poster(services, tracked.link)
    command = read_command(said.text, Situation(review, said.finding))
    if (caller := await members.admit(tracked, comment.author, review, job)) is None:
        stranger = Caller(services, Actor(members.signature(tracked, comment.author)), tracked.pull.key, job)
        await threads.record(stranger, said.thread, Turn(stranger.actor.signature, key=said.key), "said")
        # Once for each person, and with no model: a stranger must not be able to make the bot talk or spend.
        is_order = said.under_bot and command and command.explicit and command.action != "help"
        if may_post and (said.addressed or is_order):
            await poster.reply(
                f"outsider:{tracked.pull.key}:{comment.author.id}", comment.thread, _ONLY_MEMBERS
            )
        return
    if not may_post:
        # It could not say what it had stored, so all that it does is review.
        if command and command.action in ("again", "fixed"):
            await reviewing.ask(caller, tracked)
        return
    # The conversation is shown no more than the pull request's readers may be.
    readers = await audience.of_watched(services, tracked.link)
    if review:
        review = await members.with_finding(tracked, review, said.finding)
        review = replace(review, findings=tuple(readers.finding(f, review) for f in review.findings))
    said = replace(said, review=review)
    try:
        outcome = await conversation.hear(caller, said, _PullThread(tracked, comment, said, readers))
        reply = await reply_to(outcome, caller, tracked, said, readers) if outcome else ""
    except Refused as error:
        reply = wording.line(str(error))
    if reply:
        posted = await poster.reply(job, comment.thread, reply)
        if posted.thread and not said.finding and posted.thread not in tracked.pull.threads:
            await tracked.update(threads=[*tracked.pull.threads, posted.thread])
