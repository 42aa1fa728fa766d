"""Which rejections of the same code, in other reviews of a repository, dismiss a finding."""

from collections import defaultdict
from collections.abc import Sequence

from sqlmodel import Session, col, or_, select

from bot.review.fates import lasting_rejections
from bot.review.findings import Finding
from bot.review.identity import repeats
from bot.review.mutes import is_serious
from bot.review.records import to_finding
from bot.review.report import Review
from bot.store.queries import among
from bot.store.tables import FindingRow, ReviewRow, VerdictRow

_DRIFT = 10


class Rejections:
    """One that was given in a private conversation holds only there."""

    def __init__(self, db: Session, review: Review, findings: Sequence[Finding]) -> None:
        self._secrets: dict[str, VerdictRow] = {}
        self._places: dict[str, list[tuple[Finding, VerdictRow]]] = defaultdict(list)
        request, given_in = review.request, col(VerdictRow.conversation)
        if not (findings and request.use_memory):
            return
        here = (col(VerdictRow.repo) == request.repo) & or_(
            given_in.is_(None), given_in == request.conversation
        )
        lasting = lasting_rejections(db, here, review.created_at)
        places = {place for finding in findings for place in (finding.place, *finding.aliases)}
        # Within one change, a verdict stays with its own finding.
        sightings = select(FindingRow).where(
            among(FindingRow.number, lasting),
            FindingRow.review_id == ReviewRow.id,
            (col(ReviewRow.subject) != review.subject) | col(FindingRow.secret).is_not(None),
        )
        for row in db.connection().execute(sightings) if lasting else ():
            if row.secret:
                self._secrets[row.secret] = lasting[row.number]
            elif row.place in places:
                self._places[row.place].append((to_finding(row), lasting[row.number]))

    def of(self, finding: Finding) -> VerdictRow | None:
        """A value that was taken for a secret is settled wherever it stands. A known kind of key never is."""
        if finding.rule in ("possible-secret", "committed-secret"):
            return self._secrets.get(finding.secret or "")
        nearby = (each for place in (finding.place, *finding.aliases) for each in self._places.get(place, ()))
        return next((verdict for old, verdict in nearby if _is_same_code(old, finding)), None)


def _is_same_code(old: Finding, new: Finding) -> bool:
    """Nobody has judged a serious finding on a line that only reads the same, elsewhere in the file."""
    is_there = old.near == new.near or abs((old.line or 0) - (new.line or 0)) <= _DRIFT
    return repeats(old, new) and (is_there or not is_serious(new))
