from benchmarks.contract import PASSING, score, teach


async def test_taught_checks_alone_pass_the_contract_suite_and_no_memory_finds_nothing(office):
    await teach(office)
    assert await score(office, use_memory=True) == PASSING
    assert await score(office, use_memory=False) == dict.fromkeys(PASSING, 0)
