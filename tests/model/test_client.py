import subprocess
import sys
import traceback

import pytest

from bot.errors import Unavailable
from bot.model.errors import BadSetup, CutOff, ModelError, RequestFailed, TooLarge
from tests.fakes.groq import FakeGroq
from tests.model.asking import SCHEMA, ask


async def test_a_reply_comes_back_typed_with_its_cost(groq, connect):
    groq.reply = lambda body: {"findings": ["unused"]}
    reply = await ask(connect())
    [body] = groq.requests
    assert reply.value.findings == ["unused"]
    assert reply.tokens == groq.prompt_tokens(body) + 6
    assert body["response_format"]["json_schema"] == {"name": "reply", "strict": True, "schema": SCHEMA}
    assert (body["max_completion_tokens"], body["reasoning_effort"]) == (500, "low")


@pytest.mark.parametrize(
    ("served", "written"),
    [("/v1", "/v1"), ("/v1", "/v1/"), ("/openai/v1", "/openai/v1"), ("/llm/openai/v1", "/llm")],
)
async def test_the_base_url_works_as_servers_document_it(connect, served, written):
    async with FakeGroq(prefix=served) as server:
        await connect(base_url=server.url + written).probe()
        assert set(server.statuses) == {200}


async def test_text_cut_inside_an_emoji_is_still_sent(groq, connect):
    await ask(connect(), "smile \ud83d")
    assert groq.requests[0]["messages"][1]["content"] == "smile ?"


@pytest.mark.parametrize("fault", ["bad_json", "json_validate_failed"])
async def test_bad_json_is_retried_once_and_both_tries_are_counted(groq, connect, fault):
    model = connect()
    once = await ask(model)
    groq.fail_next(fault)
    assert (await ask(model)).tokens >= 2 * once.tokens
    groq.fail_next(fault, times=3)
    with pytest.raises(RequestFailed, match="twice"):
        await ask(model)
    assert len(groq.requests) == 5


async def test_json_of_the_wrong_shape_never_reaches_the_caller(groq, connect):
    groq.reply = lambda body: {"findings": "none"}
    with pytest.raises(RequestFailed):
        await ask(connect())


@pytest.mark.parametrize(
    ("fault", "details"),
    [
        ("cut_off", {}),
        ("json_validate_failed", {"generation": ""}),
        ("json_validate_failed", {"generation": '{"findings": ["the loop nev'}),
        ("json_validate_failed", {"generation": "max completion tokens reached before a valid document"}),
    ],
)
async def test_a_reply_that_ran_out_of_room_is_not_retried_at_the_same_size(groq, connect, fault, details):
    groq.fail_next(fault, **details)
    with pytest.raises(CutOff) as caught:
        await ask(connect())
    assert caught.value.tokens > 500
    assert len(groq.requests) == 1


@pytest.mark.parametrize(
    ("fault", "details", "limit"),
    [
        (413, {"limit": 6000}, 6000),
        (413, {}, 8000),
        ("context", {}, 8000),
        (400, {"message": "request (5000 tokens) exceeds the available context size (4096 tokens)"}, 4096),
        (400, {"message": "This model's maximum context length is 2048 tokens."}, 2048),
    ],
)
async def test_a_request_that_is_too_large_teaches_the_size_that_fits(groq, connect, fault, details, limit):
    model = connect()
    groq.fail_next(fault, **details)
    with pytest.raises(TooLarge):
        await ask(model)
    assert await model.request_limit() == limit


@pytest.mark.parametrize("fault", [500, 503, 498, "disconnect"])
async def test_a_passing_outage_is_ridden_out_and_a_lasting_one_reported(groq, connect, clock, fault):
    model = connect()
    groq.fail_next(fault, times=2)
    assert (await ask(model, max_output=7000)).value.findings == []
    assert clock.elapsed == 3
    groq.fail_next(fault, times=10)
    with pytest.raises(RequestFailed, match=r"(?i)try again"):
        await ask(model)
    assert len(groq.requests) == 7


async def test_a_server_that_hangs_is_given_up_on(groq, connect, clock):
    async def hang(body):
        with clock.hold():
            await clock.sleep(1)

    groq.reply = hang
    with pytest.raises(RequestFailed, match="did not answer in time"):
        await ask(connect(timeout=0.05))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (401, "GROQ_API_KEY"),
        ("retired", "openai/gpt-oss-120b has been retired"),
        ("unknown_model", "openai/gpt-oss-120b is unknown"),
        (403, "may not use"),
        ("no_credit", "no credit left"),
        (404, "GROQ_BASE_URL"),
    ],
)
async def test_a_wrong_setting_is_named_and_not_retried(groq, connect, fault, words):
    groq.fail_next(fault)
    with pytest.raises(BadSetup, match=words):
        await connect().probe()
    assert len(groq.requests) == 1


@pytest.mark.parametrize(
    ("setting", "name"),
    [
        ({"api_key": "the-wrong-key"}, "GROQ_API_KEY"),
        ({"api_key": "“quoted”"}, "GROQ_API_KEY"),
        ({"base_url": "127.0.0.1/v1"}, "GROQ_BASE_URL"),
    ],
)
async def test_a_mistyped_setting_is_named(connect, setting, name):
    with pytest.raises(BadSetup, match=name):
        await connect(**setting).probe()


@pytest.mark.parametrize("status", [400, 401, 413, 500])
async def test_errors_repeat_neither_the_key_nor_the_prompt(groq, connect, status):
    prompt = "confidential_function()"
    groq.fail_next(status, times=4, message=f"Cannot serve {prompt} for {groq.api_key}")
    with pytest.raises(ModelError) as caught:
        await ask(connect(), prompt)
    logged = "".join(traceback.format_exception(caught.value))
    assert prompt not in logged
    assert groq.api_key not in logged


async def test_a_reply_survives_a_database_that_fails_meanwhile(groq, connect, state):
    async def locked(change):
        raise Unavailable("The database is locked.")

    def reply(body):
        state.update = locked
        return {"findings": ["kept"]}

    groq.reply = reply
    assert (await ask(connect())).value.findings == ["kept"]


async def test_a_schema_that_is_not_strict_is_refused(groq, connect):
    with pytest.raises(RequestFailed):
        await ask(connect(), schema=SCHEMA | {"required": []})
    assert groq.violations == ["schema: every property must be required"]


def test_commands_that_need_no_model_do_not_load_its_sdk():
    code = "import sys, bot.model.client; print({'groq', 'httpx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
