"""Posting a review's accepted findings to its pull request: once, and quoting no memory."""

import re
from collections.abc import Iterable, Sequence

from sqlmodel import Session, col, update

from bot.app import reviews
from bot.app.caller import Caller
from bot.errors import Refused
from bot.feedback.verdicts import last_verdicts
from bot.forges.markdown import github_text
from bot.forges.types import Comment
from bot.memory.quoting import without_quotes
from bot.memory.records import Memory
from bot.memory.words import count
from bot.review.findings import Finding, short_hash
from bot.store.tables import FindingRow, ReviewRow


async def publish(caller: Caller, review_id: str) -> str:
    """Returns the GitHub review's address. Calls for one review must take turns."""
    caller.actor.require("write")
    ledger, forges = caller.services.ledger, caller.services.forges
    review = await reviews.get(caller, review_id)
    verdicts = await ledger.read(last_verdicts, [finding.number for finding in review.findings])
    accepted = [f for f in review.having("open") if verdicts.get(f.number) == "accept" and not f.published]
    if review.published_url:
        return review.published_url
    if not (review.link and review.can_publish):
        raise Refused("Only the review of a GitHub pull request can be posted. Copy the findings by hand.")
    if not accepted:
        raise Refused(
            "No accepted finding is waiting to be posted. Press Accept on the ones to post, then try again."
        )
    known = await caller.services.catalog.memories()
    memories = [known[key] for key in review.report.recalled if key in known]
    # The marker lets a retry after a crash find the review that the first try posted.
    marker = f"<!-- precedent:{short_hash(ledger.identity, review.id)} -->"
    comments = [Comment(f.path, f.line, _comment(f, memories)) for f in accepted if f.path and f.line]
    body = f"{count(len(comments), 'finding')} from Precedent, accepted by the team.\n\n{marker}"
    url = await forges.find_review(review.link, marker) or await forges.post_review(
        review.link, review.sha, body, comments
    )
    await ledger.write(_mark_published, review.number, accepted, url)
    return url


def _mark_published(db: Session, number: int, findings: Sequence[Finding], url: str) -> None:
    db.get_one(ReviewRow, number).published_url = url
    numbers = [finding.number for finding in findings]
    db.exec(update(FindingRow).where(col(FindingRow.number).in_(numbers)).values(published=True))


def _comment(finding: Finding, memories: Sequence[Memory]) -> str:
    heading = f"**{finding.severity.capitalize()}** · {finding.kind}"
    if finding.rule in finding.memory_ids:
        return f"{heading}\n\nThis line goes against one of the team's conventions."
    texts = [text for text in (finding.message, finding.suggestion) if text]
    if finding.origin == "model":
        texts = [without_memory(text, memories) for text in texts]
    return "\n\n".join([heading, *map(github_text, texts)])


def without_memory(text: str, memories: Iterable[Memory]) -> str:
    stored = [part for memory in memories for part in (memory.text, memory.rationale) if part]
    return re.sub(r"\bM\d+\b", "a team rule", without_quotes(text, stored))
