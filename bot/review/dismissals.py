"""Which earlier rejections dismiss a finding."""

from collections import defaultdict

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from bot.memory.actors import name_of
from bot.memory.rows import live_row
from bot.review.findings import Finding
from bot.review.identity import repeats
from bot.review.mutes import is_serious
from bot.review.records import to_finding
from bot.review.report import Review
from bot.store.tables import FindingRow, ReviewRow, VerdictRow

_DRIFT = 10


def of_subject(db: Session, review: Review) -> dict[int, str]:
    """Who rejected each finding of this subject. Where people disagree, the last verdict stands."""
    reviews = select(ReviewRow.id).where(ReviewRow.subject == review.subject)
    numbers = select(FindingRow.number).where(col(FindingRow.review_id).in_(reviews))
    verdicts = db.exec(
        select(VerdictRow).where(col(VerdictRow.finding).in_(numbers)).order_by(col(VerdictRow.id))
    )
    last = {verdict.finding: verdict for verdict in verdicts}
    return {number: name_of(v.person) for number, v in last.items() if v.verdict == "reject"}


class Settled:
    """Rejections that hold across a repository: of a value taken for a secret, and of code in the terminal.

    A terminal has no pull request to keep a rejection in. Forgetting the memory that it left lifts it.
    """

    def __init__(self, db: Session, review: Review) -> None:
        self._secrets: dict[str, str] = {}
        self._places: dict[str, list[tuple[Finding, str]]] = defaultdict(list)
        request, click = review.request, aliased(VerdictRow)
        query = (
            select(FindingRow, VerdictRow, click.created, ReviewRow)
            .where(
                VerdictRow.repo == request.repo,
                VerdictRow.finding == FindingRow.number,
                col(FindingRow.first),
            )
            .where(
                click.finding == VerdictRow.click,
                click.click == VerdictRow.click,
                click.person_id == VerdictRow.person_id,
            )
            .where(ReviewRow.id == FindingRow.review_id)
            .where(
                col(FindingRow.secret).is_not(None)
                | (col(ReviewRow.channel).is_(None) & (request.channel is None))
            )
            .order_by(col(VerdictRow.id))
        )
        last = {row[0].number: row for row in db.exec(query)} if request.use_memory else {}
        for finding, verdict, created, earlier in last.values():
            kept = live_row(db, str(created)) if verdict.verdict == "reject" else None
            if kept is None or kept.disabled or finding.conversation not in (None, request.conversation):
                continue
            if finding.secret:
                self._secrets[finding.secret] = name_of(verdict.person)
            elif not (earlier.link or review.link):
                self._places[finding.place].append((to_finding(finding), name_of(verdict.person)))

    def by(self, finding: Finding) -> str | None:
        if finding.rule in ("possible-secret", "committed-secret"):
            return self._secrets.get(finding.secret or "")
        nearby = (each for place in (finding.place, *finding.aliases) for each in self._places.get(place, ()))
        return next((person for old, person in nearby if _is_same_code(old, finding)), None)


def _is_same_code(old: Finding, new: Finding) -> bool:
    """Nobody has judged a serious finding on a line that only reads the same, elsewhere in the file."""
    is_there = old.near == new.near or abs((old.line or 0) - (new.line or 0)) <= _DRIFT
    return repeats(old, new) and (is_there or not is_serious(new))
