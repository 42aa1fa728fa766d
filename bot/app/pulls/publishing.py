"""Post to PR: a review's accepted findings, once."""

from bot.app import reviews
from bot.app.caller import Caller
from bot.app.pulls import audience, reviewing, tracking
from bot.app.pulls.posting import Poster
from bot.errors import Refused
from bot.feedback.verdicts import last_verdicts
from bot.memory.words import count
from bot.review.findings import Finding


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
    verdicts = await services.ledger.read(last_verdicts, [finding.number for finding in review.findings])

    def is_waiting(finding: Finding) -> bool:
        return verdicts.get(finding.number) == "accept" and not finding.published

    groups = [waiting for group in review.groups() if (waiting := list(filter(is_waiting, group)))]
    if not groups and review.published_url:
        return review.published_url
    if not groups:
        raise Refused(
            "No accepted finding is waiting to be posted. Press Accept on the ones to post, then try again."
        )
    readers = await (audience.of_watched(services, link) if watch else audience.of_unwatched(services))
    url = await Poster(services, link).findings(
        review,
        groups,
        readers,
        pull=tracking.key_of(link) if is_followed else None,
        intro=f"{count(sum(map(len, groups)), 'finding')} from Precedent, accepted by the team.",
    )
    await reviewing.follow(services, review)
    return url
