import json

import pytest

from bot.model.errors import RequestFailed
from bot.model.replies import extract
from tests.model.asking import Findings, ask

FOUND = ['Strips </think> and ``` from {"findings": []}']
ANSWER = json.dumps({"findings": FOUND}, indent=1)
DRAFT = json.dumps({"findings": ["a first thought that was dropped " * 9]})


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{ANSWER}\n```",
        f"<think>Is {{people}} ever empty?</think>\n{ANSWER}",
        f"<think>Perhaps {DRAFT}. No.</think>\n```\n{ANSWER}\n```",
        f"Perhaps {DRAFT}. No.\n</think>\n{ANSWER}",
        f'<think>Start with {{"findings": ["half</think>{ANSWER}',
        f'The config {{"debug": true}} and `if (x) {{` are fine. Here:\n{ANSWER}\nHope that helps :-}}',
        f'I would say {{"findings": []}} if it were clean, but: {ANSWER}',
        f'{ANSWER}\nOnce fixed, expect {{"findings": []}}.',
        f"The change parses <think> tags.\n{ANSWER}",
    ],
)
async def test_an_answer_is_read_whatever_surrounds_it(groq, connect, text):
    groq.reply = lambda body: text
    assert (await ask(connect())).value.findings == FOUND
    assert len(groq.requests) == 1


@pytest.mark.parametrize(
    "text",
    [
        f"<think>Perhaps {DRAFT}",
        f"<think>Perhaps {DRAFT}</think> I cannot say.",
        'Clean code gets {"findings": []}. Here: {"findings": ["the loop" never ends]}',
        'Clean code gets {"findings": []}. Here: {"findings": "the loop never ends"}',
        '{"error": {"findings": []}}',
        '{"a":' * 3000,
        "",
    ],
    ids=range(7),
)
def test_a_draft_or_an_example_is_never_taken_for_the_answer(text):
    assert extract(text, Findings, ["findings"]) is None


async def test_a_server_that_ignores_the_schema_is_then_shown_it(groq, connect):
    groq.reply = lambda body: ANSWER if '"required"' in body["messages"][0]["content"] else "Looks good!"
    assert (await ask(connect())).value.findings == FOUND


@pytest.mark.parametrize("fault", ["output_parse_failed", "tool_use_failed"])
async def test_groqs_random_400s_are_retried_and_not_blamed_on_the_setup(groq, connect, fault):
    groq.fail_next(fault)
    await ask(connect())
    assert groq.statuses == [400, 200]
    groq.fail_next(fault, times=2)
    with pytest.raises(RequestFailed, match="Try again"):
        await ask(connect())
