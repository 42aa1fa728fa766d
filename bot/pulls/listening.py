"""Deciding whether a comment is for the bot, who wrote it, and answering it once."""

import re
from dataclasses import replace
from itertools import pairwise

from bot.caller import Caller
from bot.errors import Refused
from bot.forges.types import Account, PostedComment
from bot.pulls.offer_text import CONFIRM
from bot.pulls.replies import UNDO, Conversation
from bot.review.report import Review
from bot.talk import context, interpreter
from bot.talk.context import DONE, OFFERED, Situation, Turn
from bot.talk.verbs import read_verb
from bot.watch import audience, members, syncing, wording
from bot.watch.audience import Audience
from bot.watch.posting import Poster
from bot.watch.tracking import Tracked

_QUOTED = re.compile(r"^ {0,3}>.*$|<!--.*?-->", re.MULTILINE)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_ONLY_MEMBERS = "Only people with write permission here can ask for a review, teach me or decide on findings."


async def hear(tracked: Tracked, comment: PostedComment, job: str) -> None:
    me = await tracked.forge.identity(tracked.watch.repo)
    text, mentioned = _without_mention(comment.body, me)
    under = next((f"F{c.lead}" for c in tracked.comments if c.thread and c.thread == comment.thread), None)
    is_reply = bool(under or comment.thread in tracked.pull.threads)
    await _listen(tracked, comment, job, text, under, addressed=mentioned, is_reply=is_reply)
    # Someone is at the pull request, and may have resolved a thread too.
    await syncing.after_comment(tracked)


def _without_mention(body: str, me: Account) -> tuple[str, bool]:
    """What is quoted is someone else's, and a name inside code calls nobody."""
    names = "|".join(map(re.escape, ["precedent", me.login.removesuffix("[bot]")]))
    mention = re.compile(rf"(?<![\w@/])@(?:{names})(?:\[bot\])?(?![\w/-]|\.\w)[:,]? ?", re.IGNORECASE)
    said = _QUOTED.sub("", body)
    return mention.sub("", said).strip(), bool(mention.search(_CODE.sub("", said)))


async def _listen(
    tracked: Tracked, comment: PostedComment, job: str, text: str, under: str | None,
    *, addressed: bool, is_reply: bool,
) -> None:  # fmt: skip
    # The comments on a pull request as a whole are one conversation, though GitLab gives each a thread.
    thread = comment.thread if comment.thread and (under or comment.path) else "pull"
    review, poster = await members.latest_review(tracked), Poster(tracked.services, tracked.link)
    is_for_us = addressed or is_reply
    if not (is_for_us or await members.was_offered(tracked, comment.author, thread, job)):
        return
    if (caller := await members.admit(tracked, comment.author, review, job)) is None:
        # Once for each person, and with no model: a stranger must not be able to make the bot talk or spend.
        verb = read_verb(text, Situation(review, under))
        if tracked.watch.post != "none" and (addressed or (verb and verb.action != "help")):
            await poster.reply(
                f"outsider:{tracked.pull.key}:{comment.author.id}", comment.thread, _ONLY_MEMBERS
            )
        return
    readers = await audience.of_watched(tracked.services, tracked.link)
    situation = await _situation(caller, tracked, thread, review, under, readers)
    situation = replace(situation, addressed=addressed)
    talk = Conversation(caller, tracked, comment, thread, situation, readers)
    try:
        reply, about = await _respond(talk, text, is_for_us=is_for_us)
    except Refused as error:
        reply, about = wording.line(str(error)), []
    if reply and tracked.watch.post != "none":
        posted = await poster.reply(job, comment.thread, reply)
        if posted.thread and not under and posted.thread not in tracked.pull.threads:
            await tracked.update(threads=[*tracked.pull.threads, posted.thread])
        ending = reply.rpartition("\n\n")[2]
        did = OFFERED if ending.startswith(CONFIRM) else DONE if ending.startswith(UNDO) else ""
        ours = Turn(None, did, about)
        await context.record(caller, thread, job, Turn(caller.actor.signature, text), ours)
    elif situation.pending or interpreter.is_aside(text, situation):
        await context.record(caller, thread, job, Turn(caller.actor.signature, aside=True))


async def _respond(talk: Conversation, text: str, *, is_for_us: bool) -> tuple[str, list[str]]:
    verb = read_verb(text, talk.situation)
    if talk.tracked.watch.post == "none" and not (verb and verb.action == "again"):
        return "", []  # It could not say what it had stored.
    return await talk.respond(text, is_for_us=is_for_us)


async def _situation(
    caller: Caller, tracked: Tracked, thread: str, review: Review | None, under: str | None, readers: Audience
) -> Situation:
    """The interpreter is shown no more than the pull request's readers may be."""
    if review:
        review = await members.with_finding(tracked, review, under)
        review = replace(review, findings=tuple(readers.finding(f, review) for f in review.findings))
    situation = await context.situation(caller, thread, review, under)
    # Once they have said something else, an "ok" is no longer an answer to the proposal.
    answers = [
        after
        for turn, after in pairwise([*situation.turns, None])
        if turn and turn.speaker == caller.actor.signature
    ]
    is_waiting = answers and answers[-1] and answers[-1].speaker is None and answers[-1].text == OFFERED
    return replace(
        situation,
        memories=readers.visible,
        repo=situation.repo or tracked.watch.repo,
        pending=situation.pending if is_waiting else None,
    )
