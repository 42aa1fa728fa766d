import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest

from bot.clock import Clock
from bot.diffs.types import FileDiff, Hunk, Line
from bot.errors import Unavailable
from bot.memory.hindsight.embedded.server import EmbeddedServer
from bot.memory.records import Memory, Scope
from bot.memory.search.ranking import Pool, file_query
from bot.memory.search.recall import Recaller
from tests.search.team import LOGGING, OTHERS, PRINTS, TIMEOUTS, changed, eventually, ids

FETCHES = changed("app/client.py", "response = requests.get(url)")
# Close to the words of `HANDLER`, so that only a name can put another rule ahead of them.
LOOKALIKES = [f"Cancel an order and refund the user's payment in step {n}." for n in range(14)]
HANDLER = ("def cancel(order, user):", "    refund = order.payment")


@pytest.fixture
def offline(join):
    team = join()
    team.recaller = Recaller(team.catalog, None)
    return team


def first(recall):
    return recall.by_file[0][0].id


async def test_each_file_gets_its_own_ranking(team):
    logging, timeouts, *_ = await team.teach_all([LOGGING, TIMEOUTS, *OTHERS])
    await team.sync()

    recall = await team.recall(PRINTS, FETCHES)

    assert [(found[0].id, len(found)) for found in recall.by_file] == [(logging, 14), (timeouts, 14)]
    assert not recall.degraded


async def test_a_rule_is_found_by_meaning_when_it_shares_no_word_with_the_code(team):
    animals, *_ = await team.teach_all(["Pets and other animals get a vet check.", *OTHERS])
    await team.sync()

    assert first(await team.recall(changed(None, "dog = Puppy(kitten, hamster)"))) == animals


async def test_a_memory_reaches_only_the_files_in_its_scope(team):
    everywhere = await team.teach(LOGGING)
    webhooks = await team.teach("Pass the account.", paths=("src/webhooks/**",))
    python = await team.teach("Annotate.", language="python")
    here = await team.teach("Ours.", repo="acme/pay", conversation="D1")
    await team.teach("Theirs.", repo="acme/web")
    await team.teach("Secret.", conversation="D2")
    await team.teach("Elsewhere.", paths=("docs/**",))
    await team.teach("Accepted once.", "decision")
    await team.disable(await team.teach("Retired."))
    await team.sync()

    files = changed("src/webhooks/a.ts", "x()"), changed("src/routes/b.py", "x()")
    recall = await team.recall(*files, repo="acme/pay", conversation="D1")

    assert [set(ids(found)) for found in recall.by_file] == [
        {webhooks, everywhere, here},
        {everywhere, python, here},
    ]
    assert (recall.other_repos, recall.degraded) == (0, False)


async def test_a_review_with_no_repository_counts_the_visible_memories_that_it_missed(team):
    await team.teach(LOGGING, repo="acme/pay")
    await team.teach(TIMEOUTS, repo="acme/pay", conversation="D1")

    recall = await team.recall()

    assert (recall.by_file, recall.other_repos) == (((),), 1)


async def test_a_path_scoped_memory_wins_a_tie(offline):
    scoped = await offline.teach_all([LOGGING, *OTHERS], paths=("app/**",))
    general = await offline.teach_all([LOGGING, *OTHERS])

    assert ids((await offline.recall()).by_file[0])[:2] == [scoped[0], general[0]]


def test_among_equals_an_imported_rule_that_has_cues_goes_last():
    now = Clock().now()
    plain = Memory("M1", "convention", "Zebras graze.", Scope(), "ana", now, now)
    waiting = replace(plain, id="M2", imported=True)
    pool = Pool([plain, waiting, replace(waiting, id="M3", cues=("savanna",))])

    assert ids(pool.rank(pool.covering(PRINTS), file_query(PRINTS), {}, 3)) == ["M1", "M2", "M3"]


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("Never use datetime.utcnow.", "at = datetime.datetime.utcnow()"),
        ("Avoid `pickle`.", "import os, pickle"),
        ("Avoid `left-pad`.", "const pad = require('left-pad')"),
        ("No print() anywhere.", "print(1)"),
        ("No unwrap() anywhere.", "let n = parse(s).unwrap();"),
        ("Prefer `Box::pin` to `mem::forget`.", "std::mem::forget(guard);"),
        ("Keep MAX_ROWS low.", "n = limits.MAX_ROWS"),
        ("Nothing uses dangerouslySetInnerHTML.", "<p dangerouslySetInnerHTML={x} />"),
        ("Chain qs.select_related() early.", "rows.select_related('a')"),
        ("Methods never take @cache.", "@cache"),
        ("Never write `except Exception:`.", "except  Exception:"),
        ("Catch no `Throwable`.", "} catch (Throwable t) {"),
        ("Write `x = legacy_id(y)` nowhere.", "legacy_id(z)"),
    ],
)
async def test_a_rule_that_names_the_code_comes_first(offline, rule, line):
    named = await offline.teach(rule)
    await offline.teach_all(LOOKALIKES, paths=("app/**",))
    await offline.teach_all(OTHERS)

    assert first(await offline.recall(changed("app/orders.py", *HANDLER, line))) == named


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("Every value has a unit.", "value = 1"),
        ("Mark a gap with `None`.", "x = None"),
        ("Give requests.get() a limit.", "cache.get(key)"),
    ],
)
async def test_an_ordinary_word_names_nothing(offline, rule, line):
    await offline.teach_all([rule, *OTHERS])
    lookalikes = await offline.teach_all(LOOKALIKES[:3], paths=("app/**",))

    assert first(await offline.recall(changed("app/orders.py", *HANDLER, line))) in lookalikes


@pytest.mark.parametrize("change", ["modified", "deleted"])
async def test_a_name_on_a_removed_line_counts(offline, change):
    named, *_ = await offline.teach_all(["Views start with must_own.", *LOOKALIKES, *OTHERS])
    kept = [Line("+" if change == "modified" else "-", text, None) for text in HANDLER]
    file = FileDiff("app/orders.py", "python", (Hunk((*kept, Line("-", "must_own(x)", None))),), change)

    assert first(await offline.recall(file)) == named


async def test_one_named_line_is_found_in_a_huge_change(offline):
    named, *_ = await offline.teach_all(["Avoid os.system.", *LOOKALIKES, *OTHERS])
    lines = [*HANDLER * 2000, "x = 1", "os.system(x)", *HANDLER * 2000]

    assert first(await offline.recall(changed("app/orders.py", *lines))) == named


async def test_all_rules_that_name_the_code_come_before_the_rest(offline):
    named = await offline.teach_all([f"Avoid old_call{n}." for n in range(12)])
    await offline.teach_all(LOOKALIKES)

    recall = await offline.recall(changed("app/orders.py", *HANDLER, *(f"old_call{n}()" for n in range(12))))

    assert set(ids(recall.by_file[0])[:12]) == set(named)


async def test_with_no_index_words_rank_and_nothing_is_degraded(offline):
    logging, timeouts, *_ = await offline.teach_all([LOGGING, TIMEOUTS, *OTHERS])

    recall = await offline.recall(PRINTS, FETCHES)

    assert [(found[0].id, len(found)) for found in recall.by_file] == [(logging, 14), (timeouts, 14)]
    assert not recall.degraded


@pytest.mark.slow
async def test_a_slow_search_recalls_what_a_fast_one_does(team, faulty_hindsight):
    await team.teach_all([LOGGING, TIMEOUTS, "Pets and other animals get a vet check.", *OTHERS])
    await team.sync()
    files = [PRINTS, FETCHES, changed(None, "dog = Puppy(kitten, hamster)")] * 5
    team.index.similar = partial(team.index.similar, seconds=60)
    fast = await team.recall(*files)

    faulty_hindsight.delay(0.75)

    assert await team.recall(*files) == fast
    assert not fast.degraded


@pytest.mark.slow
async def test_closer_memories_out_of_scope_do_not_crowd_out_those_in_scope(team):
    animals, *_ = await team.teach_all(["Pets and other animals get a vet check.", *OTHERS])
    await team.teach_all([f"dog puppy kitten hamster {n}" for n in range(55)], "decision")
    await team.teach_all([f"dog puppy kitten hamster {n}" for n in range(55)], repo="acme/zoo")
    await team.sync()

    assert first(await team.recall(changed(None, "dog = Puppy(kitten, hamster)"))) == animals


async def test_a_memory_is_in_force_before_it_is_indexed_and_gone_before_it_is_deleted(team):
    logging, *_ = await team.teach_all([LOGGING, *OTHERS])
    await team.sync()
    new = await team.teach("Zebras graze quietly.")
    await team.forget(logging)

    recall = await team.recall()

    assert new in ids(recall.by_file[0])
    assert logging not in ids(recall.by_file[0])
    assert not recall.degraded


@pytest.mark.parametrize("fault", ["down", "hang"])
@pytest.mark.slow
async def test_a_review_goes_on_from_the_ledger_and_recovers_with_hindsight(team, faulty_hindsight, fault):
    logging, *_ = await team.teach_all([LOGGING, *OTHERS])
    await team.sync()

    getattr(faulty_hindsight, fault)()
    recall = await team.recall(*[PRINTS] * 300)
    assert recall.degraded
    assert {found[0].id for found in recall.by_file} == {logging}
    assert (await team.recall()).degraded

    faulty_hindsight.restore()
    await eventually(team.index.healthy)
    assert not (await team.recall()).degraded


async def test_search_being_down_shows_only_when_something_is_in_scope(team, faulty_hindsight):
    faulty_hindsight.down()
    await team.teach(LOGGING, paths=("app/**",))

    assert not (await team.recall(changed("lib/a.py", "x = 1"))).degraded
    assert (await team.recall(changed("app/a.py", "x = 1"))).degraded


@pytest.mark.parametrize(
    "code", [[], ["{}", "();"], ["x" * 200_000], ["名前 = '\ud800\0'"], ["a " * 50] * 9000]
)
async def test_odd_code_is_not_mistaken_for_an_outage(team, code):
    logging = await team.teach(LOGGING)
    await team.sync()

    recall = await team.recall(changed(None, *code))

    assert (ids(recall.by_file[0]), recall.degraded) == ([logging], False)


async def test_a_light_install_says_that_search_is_missing_and_still_recalls(join, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "hindsight_api", None)
    server = EmbeddedServer(tmp_path / "home", pytest.fail)
    team = join(server=server)
    logging = await team.teach(LOGGING)

    assert not server.installed()
    for step in (server.ensure, team.sync, team.index.probe):
        with pytest.raises(Unavailable, match=r"not installed.*HINDSIGHT_URL.*--memory-file"):
            await step()
    recall = await team.recall()
    assert (ids(recall.by_file[0]), recall.degraded) == ([logging], True)
    assert not (tmp_path / "home").exists()


async def test_a_hindsight_reached_by_name_is_searched_too(join, hindsight):
    team = join(replace(hindsight, url=hindsight.url.replace("127.0.0.1", "localhost")))
    logging = await team.teach(LOGGING)
    await team.sync()

    assert await team.searchable(logging)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("search.recall hindsight.indexer", "numpy snowballstemmer Stemmer httpx psutil filelock"),
        ("search.ranking hindsight.embedded.server", "numpy httpx filelock"),
    ],
)
def test_recall_loads_no_library_before_it_is_needed(modules, heavy):
    imports = ", ".join(f"bot.memory.{name}" for name in modules.split())
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {imports}; print(*sys.modules)"])

    assert set(heavy.split()).isdisjoint(loaded.decode().split())
