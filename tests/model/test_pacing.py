import asyncio
import json
import math
import pickle
from datetime import timedelta

import pytest

from bot.model.errors import MustWait, TooLarge
from bot.model.limits import Limits
from bot.model.pacer import Pacer
from tests.fakes.groq import FREE, PAID, Plan
from tests.model.asking import ask


def order(groq):
    return [body["messages"][1]["content"] for body in groq.answered]


@pytest.mark.slow
async def test_32_callers_at_once_all_finish_in_order_inside_the_free_limits(groq, connect):
    groq.plan, groq.latency = FREE, 2
    model = connect()
    names = [f"review {number}" for number in range(32)]
    await asyncio.gather(*(ask(model, name, max_output=5000, patience=math.inf) for name in names))
    assert order(groq) == names
    assert set(groq.statuses) == {200}


async def test_callers_sent_away_all_finish_by_coming_back_when_told(groq, connect, clock):
    groq.plan = FREE
    model = connect()

    async def persist(name):
        while True:
            try:
                return await ask(model, name, max_output=3500)
            except MustWait as wait:
                await clock.sleep((wait.until - clock.now()).total_seconds())

    await asyncio.gather(*(persist(str(number)) for number in range(32)))
    assert sorted(map(int, order(groq))) == list(range(32))
    assert set(groq.statuses) == {200}
    assert clock.elapsed < 17 * 61


async def test_two_processes_share_one_budget(groq, connect, clock):
    groq.plan = FREE
    await asyncio.gather(*(ask(model, max_output=3500) for model in [connect(), connect()] * 2))
    assert groq.statuses == [200] * 4
    assert clock.elapsed == 61


async def test_small_requests_keep_to_the_free_plans_30_a_minute(groq, connect, clock):
    groq.plan = FREE
    model = connect()
    await asyncio.gather(*(ask(model, max_output=10) for _ in range(40)))
    assert groq.statuses == [200] * 40
    assert clock.elapsed == 61


@pytest.mark.parametrize(("plan", "configured"), [(PAID, 8000), (None, 1_000_000)])
async def test_a_higher_limit_lets_requests_run_side_by_side(groq, connect, clock, plan, configured):
    groq.plan, groq.latency = plan, 1
    model = connect(configured)
    await asyncio.gather(*(ask(model, max_output=5000) for _ in range(40)))
    assert groq.most_at_once > 30
    assert clock.elapsed <= 2


async def test_a_waiter_hears_of_a_higher_limit_that_another_process_learned(groq, connect, clock):
    groq.plan, groq.latency = PAID, 1
    await asyncio.gather(ask(connect(), max_output=7000), ask(connect(), max_output=7000))
    assert clock.elapsed < 10


async def test_a_lower_limit_is_learned_and_hopeless_requests_are_not_sent(groq, connect):
    groq.plan = FREE
    model = connect(100_000)
    await ask(model)
    assert await model.request_limit() == 8000
    with pytest.raises(TooLarge):
        await ask(model, max_output=20_000)
    assert len(groq.requests) == 1


async def test_changing_the_limit_or_the_model_forgets_what_was_learned(groq, connect):
    groq.plan = Plan(tpm=6000)
    await ask(connect())
    assert await connect().request_limit() == 6000
    assert await connect(name="openai/gpt-oss-20b").request_limit() == 8000
    await ask(connect())
    assert await connect(9000).request_limit() == 9000


async def test_what_other_programs_spend_is_waited_out(groq, connect):
    groq.plan = FREE
    groq.spend(6000)
    model = connect()
    await ask(model)
    await ask(model, max_output=3000)
    assert groq.statuses == [200, 200]


async def test_a_429_is_waited_out_and_announced_once(groq, connect, clock):
    waits = []

    async def on_wait(seconds):
        waits.append(seconds)

    groq.fail_next(429, retry_after=90)
    await ask(connect(), on_wait=on_wait)
    assert (waits, clock.elapsed, groq.statuses) == ([90], 90, [429, 200])


async def test_patience_covers_all_the_waits_of_one_call(groq, connect, clock):
    groq.fail_next(429, retry_after=50, times=5)
    with pytest.raises(MustWait):
        await ask(connect())
    assert clock.elapsed == 100


async def test_the_daily_cap_stops_every_process_until_it_lifts(groq, connect, clock):
    groq.plan = Plan(rpd=1)
    await ask(connect())
    for model in (connect(), connect()):
        with pytest.raises(MustWait) as caught:
            await ask(model)
        assert caught.value.until == clock.start + timedelta(days=1)
    clock.set(caught.value.until)
    await ask(connect())
    assert groq.statuses == [200, 429, 200]


async def test_callers_that_give_up_or_are_cancelled_hold_nobody_up(connect, clock, state):
    model = connect()
    await ask(model, max_output=7000)
    with pytest.raises(MustWait):
        await ask(model, max_output=7000, patience=5)
    waiting = asyncio.Event()

    async def on_wait(seconds):
        waiting.set()

    cancelled = asyncio.create_task(ask(model, max_output=7000, on_wait=on_wait))
    await waiting.wait()
    cancelled.cancel()
    await asyncio.wait([cancelled])
    assert json.loads(state.stored)["line"] == []
    await ask(model, max_output=7000)
    assert clock.elapsed == 61


async def test_a_process_that_died_in_line_loses_its_place(connect, clock, state):
    model = connect()
    await ask(model, max_output=7000)
    dead = {"id": "dead", "tokens": 7500, "expires": clock.now().timestamp() + 45}
    state.stored = json.dumps(json.loads(state.stored) | {"line": [dead]})
    await ask(model, max_output=7000, patience=200)
    assert clock.elapsed == 61


async def test_a_busy_paid_plan_costs_two_small_transactions_a_request(clock, state):
    pacer = Pacer(state, clock, 10_000_000)
    for _ in range(400):
        slot = await pacer.reserve("model", 1000, patience=0)
        await pacer.settle("model", slot, 900, Limits())
        clock.advance(0.25)
    assert state.updates == 800
    assert len(state.stored) < 2500


def test_the_time_to_come_back_survives_being_stored_by_a_workflow(clock):
    assert pickle.loads(pickle.dumps(MustWait(clock.now()))).until == clock.now()


async def test_conversation_goes_before_reviews_and_background_work_after_both(groq, connect, clock):
    groq.plan = FREE
    await ask(connect(), "first", max_output=7700)
    calls = []
    for name in ("background 1", "review 1", "background 2", "review 2", "conversation 1"):
        asking = ask(connect(), name, max_output=7700, patience=math.inf, priority=name.split()[0])
        calls.append(asyncio.create_task(asking))
        await clock.sleep(1)
    await asyncio.gather(*calls)
    assert order(groq) == ["first", "conversation 1", "review 1", "review 2", "background 1", "background 2"]


async def test_conversation_that_fits_is_sent_at_once_past_waiting_reviews(groq, connect, clock):
    groq.plan = FREE
    model = connect()
    reviews = asyncio.gather(*(ask(model, max_output=6000, patience=math.inf) for _ in range(3)))
    await clock.sleep(5)
    await ask(model, priority="conversation", patience=0)
    assert clock.elapsed == 5
    await reviews


async def test_the_budget_that_the_first_release_stored_still_counts(connect, clock, state):
    now = math.ceil(clock.now().timestamp())
    state.stored = json.dumps(
        {
            "model": "openai/gpt-oss-120b",
            "configured": 8000,
            "learned": {"answered": True, "tokens_per_minute": 6000, "context": 131072, "context_until": 0},
            "spent": {str(now + 40): [5900, 1]},
            "line": [{"id": "waiting", "tokens": 100, "expires": now + 20}],
        }
    )
    model = connect()
    assert await model.request_limit() == 6000
    await ask(model)
    assert clock.elapsed == 40
