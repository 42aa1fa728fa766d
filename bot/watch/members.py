"""People on a forge. Their rights come from write permission there, and reach no other repository."""

from dataclasses import replace
from glob import escape

from bot.caller import Caller
from bot.forges.types import Account
from bot.memory import config
from bot.memory.actors import Actor, Right
from bot.memory.records import Viewer
from bot.review import fates
from bot.review.report import Review
from bot.watch.tracking import Tracked


def signature(tracked: Tracked, account: Account) -> str:
    return f"{account.login} <{tracked.watch.forge}:{account.login}>"


async def latest_review(tracked: Tracked) -> Review | None:
    number = tracked.pull.review_id
    return (await tracked.services.ledger.read(fates.current, number))[0] if number else None


async def with_finding(tracked: Tracked, review: Review, finding_id: str | None) -> Review:
    """People still reply under a finding that the latest review no longer has."""
    if finding_id is None or any(finding.id == finding_id for finding in review.findings):
        return review
    earlier = await tracked.services.ledger.read(fates.of_findings, [int(finding_id[1:])])
    return replace(review, findings=(*review.findings, *(fate.finding for fate in earlier)))


async def admit(tracked: Tracked, account: Account, review: Review | None, job: str | None) -> Caller | None:
    """None for anyone who may not push to the repository now."""
    if account.is_bot or not await tracked.forge.can_write(tracked.watch.repo, account):
        return None
    return await as_member(tracked, signature(tracked, account), review, job)


async def as_member(tracked: Tracked, person: str, review: Review | None, job: str | None) -> Caller:
    """They may decide on findings that belong to a private channel. `Audience` says what they are shown."""
    rights: set[Right] = {"review", "propose", "write"}
    if not (await config.of_team(tracked.services)).forgetters:
        rights.add("forget")
    repos = {tracked.watch.repo, (review and review.request.repo) or tracked.watch.repo}
    viewer = Viewer(tracked.watch.conversation, tuple(map(escape, repos)))
    return Caller(tracked.services, Actor(person, viewer, frozenset(rights)), tracked.pull.key, job)
