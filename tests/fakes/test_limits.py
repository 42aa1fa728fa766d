"""The fake Groq and the simulated clock can fail a client that ignores them."""

import asyncio
import time

import httpx
import pytest

from tests.fakes.clock import SimulatedClock
from tests.fakes.groq import FREE, FakeGroq, Plan


@pytest.mark.parametrize(
    ("plan", "outputs", "status", "words"),
    [
        (FREE, [9000], 413, "Limit 8000"),
        (FREE, [5000, 5000], 429, "(TPM)"),
        (FREE, [10] * 31, 429, "(RPM)"),
        (Plan(tpd=1050), [1000, 1000], 429, "(TPD)"),
        (Plan(otpm=1000), [1900], 429, "Request too large on output tokens per minute (OTPM)"),
        (Plan(otpm=1000), [1000, 1000], 429, "(OTPM): Limit 1000, Used"),
        (Plan(itpm=10), [10], 429, "(ITPM)"),
        (Plan(rpd=1), [10, 10], 429, "(RPD)"),
    ],
)
async def test_each_limit_refuses_the_request_that_passes_it(plan, outputs, status, words):
    async with FakeGroq(plan=plan, clock=SimulatedClock()) as groq, httpx.AsyncClient() as http:
        for output in outputs:
            body = {"model": "m", "messages": [{"content": "hi"}], "max_completion_tokens": output}
            response = await http.post(f"{groq.url}/openai/v1/chat/completions", json=body)
    assert groq.statuses == [200] * (len(outputs) - 1) + [status]
    assert words in response.text


async def test_time_stands_still_for_work_in_a_thread_and_then_jumps():
    clock = SimulatedClock()
    sleeper = asyncio.create_task(clock.sleep(3600))
    await asyncio.to_thread(time.sleep, 0.1)
    assert clock.elapsed == 0
    await sleeper
    assert clock.elapsed == 3600
