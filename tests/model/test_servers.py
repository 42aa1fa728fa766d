"""Models and servers other than the default, and what the client learns about them."""

import asyncio

import pytest

from bot.model.errors import BadSetup, CutOff, MustWait, RequestFailed, TooLarge
from tests.fakes.groq import FREE, FREE_QWEN, FakeGroq, Plan
from tests.model.asking import ask

QWEN = "qwen/qwen3.8-27b"


def code(tokens):
    return "total = subtotal + shipping_fee\n" * (tokens // 8)


def sent(groq, name):
    return [body.get(name) for body in groq.requests]


async def test_a_limit_on_output_lowers_the_allowance_for_every_process_for_a_while(groq, connect, clock):
    groq.plan = FREE_QWEN
    await ask(connect(name=QWEN), max_output=1900)
    later = connect(name=QWEN)
    assert (await later.output_limit(), await later.request_limit()) == (1000, 8000)
    await ask(later, max_output=1900)
    assert sent(groq, "max_completion_tokens")[:3] == [1900, 1000, 1000]
    clock.advance(hours=2)
    assert await later.output_limit() == 8000


async def test_a_models_own_cap_on_output_is_learned(groq, connect):
    groq.most_output = 1024
    model = connect()
    await ask(model, max_output=1900)
    assert await model.output_limit() == 1024


async def test_a_server_that_refuses_every_allowance_is_given_up_on(groq, connect):
    groq.fail_next(429, times=99, message="Request too large (OTPM): Limit 1000, Requested 1263.")
    with pytest.raises(BadSetup, match="too little output"):
        await ask(connect())
    assert sent(groq, "max_completion_tokens") == [500, 250, 125, 62, 31]


async def test_a_limit_on_input_makes_requests_smaller(groq, connect):
    groq.plan = Plan(itpm=3000)
    model = connect()
    with pytest.raises(TooLarge):
        await ask(model, code(4000))
    assert await model.request_limit() == 3000


@pytest.mark.parametrize(
    ("name", "setting", "max_output", "expected"),
    [
        ("openai/gpt-oss-120b", None, 1900, "low"),
        ("openai/gpt-oss-120b", None, 4000, "medium"),
        ("openai/gpt-oss-120b", "none", 4000, "low"),
        ("gpt-oss:20b", "high", 500, "high"),
        (QWEN, None, 1900, "none"),
        (QWEN, "low", 1900, "low"),
        ("qwen/qwen3-32b", "high", 1900, "default"),
        ("gpt-5-mini", None, 1900, "low"),
        ("llama3.2", None, 4000, None),
    ],
)
async def test_each_family_gets_an_effort_that_it_takes(groq, connect, name, setting, max_output, expected):
    await ask(connect(name=name, reasoning_effort=setting), max_output=max_output)
    assert sent(groq, "reasoning_effort") == [expected]


async def test_one_call_may_choose_its_own_effort(groq, connect):
    await ask(connect(reasoning_effort="high"), effort="low")
    assert sent(groq, "reasoning_effort") == ["low"]


async def test_the_default_effort_drops_once_reasoning_has_crowded_out_an_answer(groq, connect):
    model = connect()
    groq.fail_next("cut_off")
    with pytest.raises(CutOff):
        await ask(model, max_output=4000)
    await ask(model, max_output=4000)
    assert sent(groq, "reasoning_effort") == ["medium", "low"]


async def test_refused_parameters_are_dropped_and_stay_dropped(connect):
    async with FakeGroq(prefix="/v1") as server:
        server.unsupported = ("temperature", "max_tokens")
        for _ in range(2):
            await ask(connect(base_url=f"{server.url}/v1", name="llama3.2", reasoning_effort="low"))
    assert server.statuses == [400, 400, 400, 200, 200]
    assert set(server.requests[-1]) == {"model", "messages", "response_format", "max_completion_tokens"}


async def test_output_stays_bounded_on_a_server_that_knows_only_max_tokens(groq, connect):
    groq.unsupported = ("max_completion_tokens",)
    await ask(connect())
    assert sent(groq, "max_tokens") == [None, 500]


async def test_a_refusal_that_dropping_does_not_cure_is_named_and_teaches_nothing(groq, connect):
    groq.fail_next(400, times=2, code="bad_template", message="Cannot render with temperature set.")
    with pytest.raises(RequestFailed, match="HTTP 400, bad_template"):
        await ask(connect())
    await ask(connect())
    assert sent(groq, "temperature") == [0.1, None, 0.1]


@pytest.mark.parametrize(
    ("context", "keeps_half", "tokens"),
    [(4096, False, 5700), (4096, False, 4100), (4096, True, 4200), (2048, True, 5700), (3300, False, 5700)],
)
async def test_a_silently_cut_prompt_is_an_error_and_teaches_the_context(
    groq, connect, clock, context, keeps_half, tokens
):
    groq.context, groq.keeps_half = context, keeps_half
    model = connect()
    with pytest.raises(TooLarge, match="OLLAMA_CONTEXT_LENGTH") as caught:
        await ask(model, code(tokens))
    assert (await model.request_limit(), clock.elapsed) == (context, 0)
    assert caught.value.tokens > context
    assert (await ask(model, code(context - 700))).value.findings == []


@pytest.mark.parametrize("bytes_per_token", [2, 4, 5, 7, 9])
async def test_another_tokenizer_is_not_taken_for_a_cut(groq, connect, bytes_per_token):
    groq.bytes_per_token = bytes_per_token
    model = connect()
    await ask(model, code(5700))
    assert await model.request_limit() == 8000


async def test_a_prompt_that_happens_to_be_the_size_of_a_window_is_not_taken_for_a_cut(groq, connect):
    groq.prompt_tokens = lambda body: len(body["messages"][1]["content"]) // 4
    model = connect()
    await ask(model, code(4096))
    assert (len(groq.requests), await model.request_limit()) == (2, 8000)


@pytest.mark.parametrize("count", [0, 9, 500])
async def test_a_count_that_no_context_window_explains_is_no_evidence(groq, connect, count):
    groq.prompt_tokens = lambda body: count
    await ask(connect(), code(5700))
    assert len(groq.requests) == 1


async def test_the_probe_spends_little_of_a_plan(groq, connect):
    groq.plan = FREE
    assert await connect().probe() == []
    [body] = groq.requests
    assert groq.prompt_tokens(body) < 200


async def test_the_probe_finds_a_limit_on_output(groq, connect):
    groq.plan = FREE_QWEN
    [note] = await connect(name=QWEN).probe()
    assert "1,000 tokens" in note


async def test_the_probe_finds_a_small_context(groq, connect):
    groq.context = 4096
    model = connect()
    [note] = await model.probe()
    assert ("OLLAMA_CONTEXT_LENGTH" in note, await model.request_limit()) == (True, 4096)
    groq.context = 1024
    with pytest.raises(BadSetup, match="too few for a review"):
        await model.probe()


async def test_the_probe_fails_a_model_that_never_stops_thinking(groq, connect):
    groq.fail_next("cut_off")
    with pytest.raises(BadSetup, match="reasoning effort"):
        await connect().probe()


async def test_preparing_sends_nothing_and_leaves_a_bad_setting_for_the_first_question(groq, connect):
    unused, mistyped = connect(api_key="“quoted”"), connect(api_key="“quoted”")
    for model in (unused, mistyped, connect()):
        model.prepare()
    await unused.aclose()
    with pytest.raises(BadSetup, match="GROQ_API_KEY"):
        await ask(mistyped)
    assert groq.requests == []


async def test_a_server_that_states_no_limit_is_not_paced_unless_a_limit_was_set(connect, clock):
    for _ in range(5):
        await ask(connect(None), code(5000), max_output=1900)
    assert (clock.elapsed, await connect(None).request_limit()) == (0, 8000)
    for _ in range(2):
        await ask(connect(8000), code(5000), max_output=1900)
    assert clock.elapsed >= 60


async def test_groqs_free_limit_holds_with_no_setting(groq, connect, clock):
    groq.plan = FREE
    await asyncio.gather(*(ask(connect(None), code(5000), max_output=1900) for _ in range(2)))
    assert (groq.statuses, clock.elapsed >= 60) == ([200, 200], True)


async def test_an_answer_that_groq_refuses_for_its_schema_is_used_if_it_can_be_read(groq, connect):
    groq.fail_next("json_validate_failed", generation='{"findings": ["kept"], "kind": "logic-error"}')
    groq.fail_next("json_validate_failed", generation='{"findings": null}')
    model = connect()
    assert ((await ask(model)).value.findings, len(groq.requests)) == (["kept"], 1)
    assert ((await ask(model)).value.findings, len(groq.requests)) == ([], 3)


@pytest.mark.parametrize(
    ("served", "written"),
    [
        ("/openai/deployments/oss", "/openai/deployments/oss/chat/completions?api-version=2024-10-21"),
        ("/v1/openai", "/v1/openai"),
        ("/v1beta/openai", "/v1beta/openai/"),
        ("/api/paas/v4", "/api/paas/v4"),
        ("", "/chat/completions"),
        ("/v1/acme/gateway/groq/openai/v1", "/v1/acme/gateway/groq"),
    ],
)
async def test_any_servers_address_can_be_given(connect, served, written):
    async with FakeGroq(prefix=served) as server:
        await ask(connect(base_url=server.url + written))
    assert server.statuses == [200]


async def test_openrouters_privacy_setting_is_named_as_the_cause(groq, connect):
    groq.fail_next(
        404, code=404, message="No endpoints found matching your data policy (Free model training)."
    )
    with pytest.raises(BadSetup, match="privacy"):
        await ask(connect())


async def test_an_error_inside_a_200_is_read_by_its_own_code(groq, connect):
    groq.fail_next(200, code=502, message="Provider returned error")
    assert (await ask(connect())).value.findings == []
    groq.fail_next(200, code=402, message="Insufficient credits")
    with pytest.raises(BadSetup, match="spending limit"):
        await ask(connect())


@pytest.mark.parametrize("status", [200, 429])
async def test_a_daily_limit_with_no_time_given_is_not_knocked_on(groq, connect, status):
    groq.fail_next(status, code=429, message="Rate limit exceeded: free-models-per-day.")
    with pytest.raises(MustWait):
        await ask(connect())
    assert len(groq.requests) == 1


async def test_a_short_answer_gets_room_for_the_reasoning_that_was_asked_for(groq, connect):
    await ask(connect(reasoning_effort="high"), use="learn")
    await ask(connect(reasoning_effort="high"), code(6000), use="learn")
    first, second = sent(groq, "max_completion_tokens")
    assert first == 4000 and 500 <= second < 2000


async def test_a_model_that_thinks_unasked_gets_more_room_once_a_short_answer_was_cut_off(groq, connect):
    model = connect()
    groq.fail_next("cut_off")
    with pytest.raises(CutOff):
        await ask(model, use="talk", priority="conversation")
    await ask(model, use="talk", priority="conversation")
    assert (sent(groq, "max_completion_tokens"), sent(groq, "reasoning_effort")) == ([500, 4000], ["low"] * 2)
