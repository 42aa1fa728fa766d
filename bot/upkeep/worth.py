"""The report that a lead can forward: what was fixed, which rules caught something, and what it all cost."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select

from bot.caller import Caller
from bot.kinds import GUARDED_TOPICS, Use, rank
from bot.memory.drafts import clean_repo
from bot.memory.records import RULES, Memory, Viewer
from bot.memory.words import count, credit, first_few
from bot.model import spend
from bot.model.spend import Spend
from bot.review import fates
from bot.review.fates import Fate
from bot.review.findings import Finding
from bot.services import Services
from bot.store.pull_tables import PullCommentRow
from bot.store.queries import among
from bot.store.tables import FindingRow, ReviewRow, VerdictRow

_USES: dict[Use, str] = {
    "review": "reviews",
    "talk": "conversation",
    "learn": "learning",
    "cues": "cues",
    "audit": "audits",
    "try": "trying rules",
}


@dataclass(frozen=True, slots=True)
class Fixed:
    finding: Finding
    change: str
    """Such as acme/pay#12."""
    url: str | None
    at: datetime


@dataclass(frozen=True, slots=True)
class Catch:
    rule: Memory
    findings: int
    """Those that were shown, and that nobody rejected."""
    fixed: int

    @property
    def words(self) -> str:
        fixed = f", {self.fixed:,} fixed" if self.fixed else ""
        return f"{count(self.findings, 'finding')}{fixed} · taught by {credit(self.rule)}"


@dataclass(frozen=True, slots=True)
class Worth:
    serious: Sequence[Fixed]
    """The worst first, and then the latest."""
    minor: int
    """How many other findings were fixed."""
    catches: Sequence[Catch]
    spend: Mapping[Use, Spend]

    @property
    def tokens(self) -> int:
        return sum(each.tokens for each in self.spend.values())

    @property
    def fixed_words(self) -> str:
        words = (
            f"{count(len(self.serious), 'serious finding')} fixed"
            if self.serious
            else "No serious finding fixed"
        )
        return words + (f", {'and' if self.serious else 'but'} {self.minor:,} minor" if self.minor else "")

    @property
    def catch_words(self) -> str:
        return f"{count(len(self.catches), 'rule') if self.catches else 'No rule'} caught something"

    @property
    def cost_words(self) -> str:
        prices = [each.dollars for each in self.spend.values() if each.dollars is not None]
        return f"Cost: {_amount(Spend(self.tokens, sum(prices) if prices else None))}"

    @property
    def cost_by_use(self) -> list[str]:
        used = [(use, each) for use, each in self.spend.items() if each.tokens]
        lines = [f"{_USES[use].capitalize()}: {_amount(each)}" for use, each in used]
        unpriced = any(each.dollars is None for _, each in used)
        return lines + ["For the cost in money, set PRECEDENT_PRICE_IN and PRECEDENT_PRICE_OUT."] * unpriced

    @property
    def line(self) -> str:
        """All of it in one line, which quotes no memory."""
        changes = first_few([*dict.fromkeys(each.change for each in self.serious)], 3)
        rules = first_few([f"{each.rule.id} from {credit(each.rule)}" for each in self.catches], 3)
        pairs = ((self.fixed_words, changes), (self.catch_words, rules), (self.cost_words, ""))
        return " ".join(f"{words} ({which})." if which else f"{words}." for words, which in pairs)

    def as_json(self) -> dict[str, Any]:
        names = ("id", "severity", "kind", "path", "line", "message", "memory_ids")
        return {
            "serious_fixed": [
                {name: getattr(each.finding, name) for name in names}
                | {"source": each.change, "url": each.url, "fixed_at": each.at.isoformat()}
                for each in self.serious
            ],
            "caught": [
                {"id": each.rule.id, "text": each.rule.text, "taught_by": credit(each.rule),
                 "findings": each.findings, "fixed": each.fixed}
                for each in self.catches
            ],
            "spend": {use: asdict(each) for use, each in self.spend.items()},
        }  # fmt: skip


def _is_worth_naming(finding: Finding) -> bool:
    """Narrower than what is never muted, which errs towards caution and would overstate."""
    return rank(finding.severity) >= rank("high") or finding.kind in GUARDED_TOPICS


def _amount(spent: Spend) -> str:
    tokens = count(spent.tokens, "token")
    if spent.dollars is None or not spent.tokens:
        return tokens
    return f"{tokens}, " + ("under $0.01" if 0 < spent.dollars < 0.005 else f"${spent.dollars:,.2f}")


async def report(caller: Caller, repo: str | None = None, since: datetime | None = None) -> Worth:
    caller.actor.require_repo(repo := clean_repo(repo))
    return await of(caller.services, caller.viewer, repo, since)


async def of(
    services: Services, viewer: Viewer, repo: str | None = None, since: datetime | None = None
) -> Worth:
    rules = {key: m for key, m in (await services.catalog.visible(viewer)).items() if m.type in RULES}

    def counts(where: str | None, conversation: str | None) -> bool:
        return viewer.reaches(where, conversation) and repo in (None, where)

    def read(db: Session) -> Worth:
        fixed = [
            fate
            for fate in fates.having_had(db, "fixed", since)
            if fate.state == "fixed" and fate.was_shown and counts(fate.repo, fate.conversation)
        ]
        cited = {number: keys for number, keys, *place in _upheld(db, since) if counts(*place)}
        cited |= {fate.finding.number: fate.finding.memory_ids for fate in fixed}
        raised = Counter(key for keys in cited.values() for key in keys if key in rules)
        mended = Counter(key for fate in fixed for key in fate.finding.memory_ids)
        catches = [Catch(rules[key], findings, mended[key]) for key, findings in raised.items()]
        catches.sort(key=lambda each: (-each.fixed, -each.findings, each.rule.number))
        serious = _with_links(db, [fate for fate in fixed if _is_worth_naming(fate.finding)])
        cost = spend.by_use(db, services.settings, viewer.may_use, repo, since)
        return Worth(serious, len(fixed) - len(serious), catches, cost)

    return await services.ledger.read(read)


def standing_verdicts(db: Session) -> dict[int, str]:
    """By finding. Where people disagree, the last one stands."""
    return dict(db.exec(select(VerdictRow.finding, VerdictRow.verdict).order_by(col(VerdictRow.id))).all())


def _upheld(db: Session, since: datetime | None) -> list[tuple[int, Sequence[str], str | None, str | None]]:
    """The findings that were shown and stand unrejected, each with what it cites and where it was raised."""
    columns = (FindingRow.number, FindingRow.memory_ids, col(FindingRow.repo), col(FindingRow.conversation))
    query = select(*columns).where(col(FindingRow.first), FindingRow.state == "open")
    if since:
        query = query.where(FindingRow.review_id == ReviewRow.id, ReviewRow.created_at >= since)
    last = standing_verdicts(db)
    return [row for row in db.exec(query) if row[1] and last.get(row[0]) != "reject"]


def _with_links(db: Session, fixed: Sequence[Fate]) -> list[Fixed]:
    """To its comment on the pull request, else to the change, else to the review's thread."""
    posted = select(PullCommentRow.lead, PullCommentRow.url)
    comments = dict(db.exec(posted.where(among(PullCommentRow.lead, [f.finding.lead for f in fixed]))).all())
    raised_in = select(ReviewRow.id, ReviewRow.label, ReviewRow.link, ReviewRow.url)
    reviews = {
        number: (label, link["url"]) if link else (f"R{number}", url)
        for number, label, link, url in db.exec(
            raised_in.where(among(ReviewRow.id, [f.first_review for f in fixed]))
        )
    }
    found = [
        Fixed(fate.finding, change, comments.get(fate.finding.lead) or url, fate.closing.at)
        for fate in fixed
        if fate.closing
        for change, url in [reviews[fate.first_review]]
    ]
    return sorted(found, key=lambda each: (rank(each.finding.severity), each.at), reverse=True)
