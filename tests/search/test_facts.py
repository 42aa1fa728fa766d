"""Questions about who, when, where and why. They need neither search nor a model."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from bot.errors import Refused
from bot.memory.catalog import Catalog
from bot.memory.filters import Filters, from_query, select
from bot.memory.periods import find_period
from bot.memory.records import Memory, Scope, Viewer
from bot.memory.usage import UseCounts
from bot.talk.questions.answering import QuestionContext, Questions
from bot.talk.questions.answers import answer_heading
from tests.search.team import ids

NOW = datetime(2026, 12, 25, 9, tzinfo=UTC)
ADA, GRACE = "Ada <U1>", "Grace Hopper <U2>"
USED = {"M1": UseCounts(cited=2, rejected=1), "M2": UseCounts(cited=9), "M3": UseCounts(cited=4, rejected=3)}


def memory(number, text, author=ADA, day="2026-01-10", type="convention", scope=None, **more):
    taught = datetime.fromisoformat(day).replace(tzinfo=UTC)
    return Memory(f"M{number}", type, text, scope or Scope(), author, taught, taught, **more)


STORED = [
    memory(1, "Every HTTP call needs a timeout.", GRACE, "2026-12-22", rationale="A hung call blocked us."),
    memory(2, "Retries back off.", day="2026-03-09", type="incident", rationale="See INC-482."),
    memory(3, "Money is integer cents.", scope=Scope("acme/pay", ("src/billing/**",)), said_by=GRACE),
    memory(4, "Rejected a typo.", day="2026-12-24", type="decision", scope=Scope("acme/pay"),
           source="F6 in acme/pay#412"),
    memory(5, "Use pnpm.", "will", "2026-11-30", scope=Scope("acme/web", ("src/**",)),
           source="F9 in acme/web#412"),
    memory(6, "Invoices have a grace period.", scope=Scope(paths=("docs/**",)), source="PR 4120, INC-4821"),
    memory(7, "Hush about INC-482.", GRACE, "2026-12-23", scope=Scope(conversation="D2")),
    memory(8, "Freeze the schema.", GRACE, "2026-12-23", ended=True),
]  # fmt: skip


class Stored(Catalog):
    def __init__(self, memories):
        self._memories = {memory.id: memory for memory in memories}

    async def memories(self):
        return self._memories


@pytest.fixture
def ask(join):
    async def used():
        return USED

    async def ask(question, home=None, memories=STORED):
        questions = Questions(Stored(memories), join().index, 0.3)
        return await questions.answer(question, Viewer(), None, QuestionContext(NOW, ADA, home, tallies=used))

    return ask


@pytest.mark.parametrize(
    ("question", "listed", "said"),
    [
        ("what has Grace taught you?", "M1 M3", "taught by Grace"),
        ("grace's rules", "M1 M3", "taught by grace"),
        ("anything <@U2> contributed?", "M1 M3", "taught by Grace Hopper"),
        ("what has Grace Hopper been drumming into you?", "M1 M3", "taught by Grace Hopper"),
        ("what did Will add last month?", "M5", "taught by Will, added 1 Nov 2026 to 30 Nov 2026"),
        ("what have I taught you?", "M2 M3 M6", "taught by Ada"),
        ("what has Linus taught you?", "", "taught by Linus"),
        ("what did you learn this week?", "M1", "added since 21 Dec 2026"),
        ("what did we decide yesterday?", "M4", "added on 24 Dec 2026"),
        ("what have you absorbed in the past couple of weeks?", "M1", "added since 11 Dec 2026"),
        ("rules from March", "M2", "added 1 Mar 2026 to 31 Mar 2026"),
        ("what did we decide on PR 412?", "M4 M5", "pull request #412"),
        ("what came of https://github.com/acme/web/pull/412?", "M5", "acme/web, pull request #412"),
        ("what happened in INC-482?", "M2", "naming INC-482"),
        ("what went wrong in incident 482?", "M2", "naming ticket 482"),
        ("what happened in INC-48?", "", "naming INC-48"),
        ("which rules apply to src/billing/tax.py?", "M3 M5 M1 M2", "src/billing/tax.py"),
        ("anything to watch for when touching docs/a.md?", "M6 M1 M2", "docs/a.md"),
        ("which rules get rejected most?", "M3 M1", "most rejected"),
        ("what are the most cited conventions?", "M2 M3 M1", "most cited"),
        ("which rules are never used?", "M5 M6", "never cited"),
    ],
)
async def test_stored_facts_answer_and_the_filter_is_said(ask, question, listed, said):
    answer = await ask(question)

    assert ids(answer.memories) == listed.split()
    assert f"({said})" in answer_heading(answer)


@pytest.mark.parametrize(
    "question",
    [
        "do we have grace periods?",
        "what will you do about invoices?",
        "can we deploy on Friday?",
        "what's for lunch today?",
        "what did we learn from the outage in March?",
        "which rule says never use print?",
        "is SHA-256 ok?",
        "can I add a table?",
    ],
)
async def test_a_word_that_only_looks_like_a_name_a_date_or_a_ticket_narrows_nothing(ask, question):
    answer = await ask(question)

    assert (answer.narrowed, answer.listing) == (None, False)


async def test_who_and_why_are_answered_with_the_memory_and_a_missing_reason_is_admitted(ask):
    known, unknown = await ask("who added the rule about timeouts, and why?"), await ask("why pnpm?")

    assert [known.reason(memory) for memory in known.memories] == ["Why: A hung call blocked us."]
    assert [unknown.reason(memory) for memory in unknown.memories] == ["No reason was recorded."]
    assert (await ask("what has Grace said about pizza?")).memories == ()


async def test_a_path_or_a_pull_request_is_that_of_the_channels_repository(ask):
    assert ids((await ask("what did we decide on PR 412?", "acme/pay")).memories) == ["M4"]
    assert ids((await ask("rules for src/billing/tax.py", "acme/web")).memories) == ["M5", "M1", "M2"]


async def test_each_part_of_an_overview_opens_exactly_what_it_counts(ask):
    many = [replace(STORED[number % 8], id=f"M{number + 1}") for number in range(450)]

    answer = await ask("What conventions have you learned?", "acme/web", many)

    repos = answer.overview.repos
    assert "not the whole list" in answer_heading(answer)
    assert [repo.name for repo in repos] == ["acme/web", "Whole team", "acme/pay"]
    assert ids(answer.overview.most_cited) == ["M2", "M3", "M1"]
    assert sum(area.size for repo in repos for area in repo.areas) == len(answer.memories) == 282
    for part in [*repos, *(area for repo in repos for area in repo.areas)]:
        assert len(select(many, Viewer(), from_query(part.filters.query(), NOW.date(), ADA))) == part.size
    assert (await ask("What conventions have you learned?")).overview is None


@pytest.mark.parametrize(
    ("query", "listed"),
    [
        ("", "M1 M2 M3 M4 M5 M6 M8"),
        ("author:grace", "M1 M3 M8"),
        ('--author "grace hopper" is:active timeout', "M1"),
        ("author:gra", ""),
        ("author:me since:7d", "M4"),
        ("since:2026-03-09 before:december", "M2 M5"),
        ("pr:acme/pay#412", "M4"),
        ("ref:inc-482 type:incidents", "M2"),
        ("path:docs/a.md only:team sort:newest", "M8 M1 M2 M6"),
        ("sort:rejected", "M3 M1"),
    ],
)
def test_typed_filters_narrow_a_list(query, listed):
    assert ids(select(STORED, Viewer(), from_query(query, NOW.date(), ADA), USED)) == listed.split()


@pytest.mark.parametrize(
    "query", ["since:soon", "since:2026-02-30", "type:rumour", "sort:best", "pr:abc", "since:1d before:2020"]
)
def test_a_filter_that_cannot_be_read_is_refused(query):
    with pytest.raises(Refused):
        from_query(query, NOW.date(), ADA)


def test_words_with_a_colon_are_still_searched_for():
    assert from_query("http://x note:this", NOW.date(), ADA) == Filters(search="http://x note:this")


@pytest.mark.parametrize(
    ("said", "since", "before"),
    [
        ("last week", "2026-12-28", "2027-01-04"),
        ("last month", "2026-12-01", "2027-01-01"),
        ("last quarter", "2026-10-01", "2027-01-01"),
        ("since Friday", "2027-01-01", None),
        ("in the last 10 days", "2026-12-26", None),
        ("on 3rd March", "2026-03-03", "2026-03-04"),
        ("between May and July", "2026-05-01", "2026-08-01"),
        ("before 2025", None, "2025-01-01"),
    ],
)
def test_a_period_is_counted_back_from_today_across_a_new_year(said, since, before):
    period, _ = find_period(f"what did you learn {said}?", date(2027, 1, 5))

    assert [day and day.isoformat() for day in (period.since, period.before)] == [since, before]
