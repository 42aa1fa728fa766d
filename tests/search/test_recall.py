import pytest

from tests.search.team import LOGGING, OTHERS, PRINTS, TIMEOUTS, changed, eventually, ids

FETCHES = changed("app/client.py", "response = requests.get(url)")


async def test_each_file_gets_its_own_ten_best(team):
    logging, timeouts, *_ = await team.teach_all([LOGGING, TIMEOUTS, *OTHERS])
    await team.sync()

    recall = await team.recall(PRINTS, FETCHES)

    assert [(found[0].id, len(found)) for found in recall.by_file] == [(logging, 10), (timeouts, 10)]
    assert recall.recalled[:2] == (logging, timeouts)
    assert (recall.in_scope, recall.degraded) == (14, False)


async def test_a_rule_is_found_by_meaning_when_it_shares_no_word_with_the_code(team):
    animals, *_ = await team.teach_all(["Pets and other animals get a vet check.", *OTHERS])
    await team.sync()

    assert (await team.recall(changed(None, "dog = Puppy(kitten, hamster)"))).recalled[0] == animals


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

    assert recall.by_file[0][0].id == webhooks
    assert [set(ids(found)) for found in recall.by_file] == [
        {webhooks, everywhere, here},
        {everywhere, python, here},
    ]
    assert (recall.in_scope, recall.other_repos, recall.degraded) == (4, 0, False)


async def test_a_review_with_no_repository_counts_the_visible_memories_that_it_missed(team):
    await team.teach(LOGGING, repo="acme/pay")
    await team.teach(TIMEOUTS, repo="acme/pay", conversation="D1")

    recall = await team.recall()

    assert (recall.recalled, recall.in_scope, recall.other_repos) == ((), 0, 1)


async def test_all_path_scoped_memories_come_on_top_of_the_ten(team):
    await team.teach_all(OTHERS)
    scoped = await team.teach_all(OTHERS, paths=("app/**",))

    found = ids((await team.recall()).by_file[0])

    assert (set(found[:12]), len(found)) == (set(scoped), 22)


@pytest.mark.slow
async def test_closer_memories_out_of_scope_do_not_crowd_out_those_in_scope(team):
    animals, *_ = await team.teach_all(["Pets and other animals get a vet check.", *OTHERS])
    await team.teach_all([f"dog puppy kitten hamster {n}" for n in range(55)], "decision")
    await team.teach_all([f"dog puppy kitten hamster {n}" for n in range(55)], repo="acme/zoo")
    await team.sync()

    assert (await team.recall(changed(None, "dog = Puppy(kitten, hamster)"))).recalled[0] == animals


async def test_a_memory_is_in_force_before_it_is_indexed_and_gone_before_it_is_deleted(team):
    logging, *_ = await team.teach_all([LOGGING, *OTHERS])
    await team.sync()
    new = await team.teach("Zebras graze quietly.")
    await team.forget(logging)

    recall = await team.recall()

    assert new in recall.recalled
    assert logging not in recall.recalled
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

    assert (recall.recalled, recall.degraded) == ((logging,), False)
