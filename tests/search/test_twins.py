import pytest

from bot.memory.records import Scope, Viewer
from bot.memory.search.overlap import scopes_overlap
from tests.search.team import LOGGING, OTHERS, TIMEOUTS

REWORDED = "Always set timeouts on HTTP requests to other services."


async def near(team, text, **options):
    return [memory.id for memory, _ in await team.twins.near(text, Scope("acme/pay"), Viewer(), **options)]


async def pairs(team):
    memories = list((await team.catalog.memories()).values())
    return {(older.id, newer.id) for older, newer, _ in await team.twins.pairs(memories)}


async def test_rewordings_and_contradictions_are_twins_and_other_rules_are_not(team):
    timeouts, logging, *_ = await team.teach_all([TIMEOUTS, LOGGING, *OTHERS])
    await team.teach(TIMEOUTS, repo="acme/web")
    await team.teach(TIMEOUTS, conversation="D1")
    await team.teach(TIMEOUTS, "decision")
    await team.sync()

    assert await near(team, REWORDED) == [timeouts]
    assert await near(team, "Prefer print() over logging.") == [logging]
    assert await near(team, "Private helpers need no docstrings.") == []
    assert await near(team, TIMEOUTS, exclude=timeouts) == []


async def test_twins_are_found_by_their_words_when_unindexed_or_down(team, faulty_hindsight):
    timeouts, *_ = await team.teach_all([TIMEOUTS, *OTHERS])
    assert await near(team, "Outbound HTTP calls need timeouts.") == [timeouts]

    again = await team.teach("Outbound HTTP calls need timeouts.")
    faulty_hindsight.down()
    assert await near(team, TIMEOUTS) == [timeouts, again]
    assert await pairs(team) == {(timeouts, again)}


async def test_the_digest_gets_each_pair_with_overlapping_scope_once(team):
    timeouts, reworded, *_ = await team.teach_all([TIMEOUTS, REWORDED, LOGGING, *OTHERS], repo="acme/pay")
    await team.teach(LOGGING, repo="acme/web")
    await team.sync()

    assert await pairs(team) == {(timeouts, reworded)}
    assert await team.twins.pairs([]) == []


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [
        ("src/**", "src/webhooks/**", True),
        ("src/**", "*.py", True),
        ("src/*/api/**", "src/pay/**", True),
        ("**/test_*", "*.py", True),
        ("scripts", "scripts/deploy.sh", True),
        ("**/migrations/**", "app/**", True),
        ("src/webhooks/**", "src/routes/**", False),
        ("*.py", "*.ts", False),
        ("src/**/*.py", "src/**/*.ts", False),
        ("src/a.py", "src/b.py", False),
        ("src/** !src/old/**", "src/old/**", False),
    ],
)
def test_paths_overlap_when_one_file_could_match_both(one, other, overlap):
    a, b = Scope(paths=tuple(one.split())), Scope(paths=tuple(other.split()))

    assert scopes_overlap(a, b) is scopes_overlap(b, a) is overlap


@pytest.mark.parametrize("part", ["repo", "language", "conversation"])
def test_a_wide_scope_overlaps_a_narrow_one_but_two_narrow_ones_do_not(part):
    assert scopes_overlap(Scope(), Scope(**{part: "a"}))
    assert not scopes_overlap(Scope(**{part: "a"}), Scope(**{part: "b"}))
