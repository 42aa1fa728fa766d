"""The fake Slack works with real Bolt, and refuses what Slack refuses."""

import asyncio

import aiohttp
import pytest
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook.async_client import AsyncWebhookClient

from tests.fakes.slack import FakeSlack

SCOPES = ["commands", "chat:write", "files:read", "users:read", "channels:read"]
EVENTS = ["app_mention", "message.im", "app_home_opened"]


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **more}}


def button(label, **more):
    return {"type": "button", "text": plain(label), "action_id": label.lower(), **more}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def menu(kind, *labels):
    options = [{"text": plain(label), "value": label.lower()} for label in labels]
    return {"type": kind, "action_id": kind, "options": options}


def field(name, element, **more):
    element = element | {"action_id": "it"}
    return {"type": "input", "block_id": name, "label": plain(name), "element": element, **more}


FORM = {
    "type": "modal",
    "callback_id": "form",
    "title": plain("Why?"),
    "submit": plain("Save"),
    "blocks": [
        field("reason", menu("static_select", "Wrong", "Obvious")),
        field("note", {"type": "plain_text_input", "initial_value": "none"}),
        field("patch", {"type": "file_input"}, optional=True),
    ],
}


@pytest.fixture
async def slack():
    async with FakeSlack(SCOPES, events=EVENTS) as fake:
        yield fake


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url)


@pytest.fixture
async def app(slack, client):
    app = AsyncApp(client=client)
    handler = AsyncSocketModeHandler(app, slack.app_token)
    await handler.connect_async()
    await slack.connected()
    yield app
    await handler.close_async()


@pytest.fixture
def heard(app):
    bodies = []

    @app.event("app_mention")
    @app.event("message")
    async def hear(body):
        bodies.append(body)

    return bodies


async def error_of(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response["error"]


async def test_a_conversation_runs_from_a_command_to_a_submitted_form(slack, app):
    saved = []

    @app.command("/review")
    async def review(ack, say, command):
        await ack("On it")
        parent = await say("Reviewing")
        await say(text="x", blocks=[section("a &lt; b"), actions(button("Reject"))], thread_ts=parent["ts"])

    @app.action("reject")
    async def reject(ack, body, client, respond):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=FORM)
        await respond(f"Rejected by {body['user']['name']}")

    @app.view("form")
    async def save(ack, view):
        saved.append({name: value["it"] for name, value in view["state"]["values"].items()})
        await (ack() if saved[1:] else ack(response_action="errors", errors={"note": "Say more."}))

    ack = await slack.command("/review it")
    assert (ack.acked, ack.text, ack.message.ephemeral_to) == (True, "On it", "U1")
    finding = await slack.message("a < b", thread=await slack.message("Reviewing"))
    await slack.click(finding, "Reject", user="U2")
    assert await slack.message("Rejected by grace") is finding
    form = await slack.modal("U2")
    with pytest.raises(AssertionError, match="reason is required"):
        await slack.submit(form)
    await slack.submit(form, {"reason": "Obvious"})
    assert (form.errors, form.closed) == ({"note": "Say more."}, False)
    assert await slack.submit(form, {"patch": {"a.patch": b"+x"}}) == {}
    assert form.closed
    assert saved[1]["reason"]["selected_option"]["value"] == "obvious"
    assert (saved[1]["note"]["value"], saved[1]["patch"]["files"][0]["size"]) == ("none", 2)
    assert slack.violations == slack.pings == []


async def test_home_menus_and_shortcuts_reach_their_listeners(slack, app):
    @app.event("app_home_opened")
    async def home(client, event):
        blocks = [actions(menu("overflow", "Edit", "Forget"), menu("static_select", "Old", "New"))]
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": blocks})

    @app.action("overflow")
    @app.action("static_select")
    async def picked(ack, action, client, body):
        await ack()
        await client.chat_postMessage(channel=body["user"]["id"], text=action["selected_option"]["value"])

    @app.shortcut("review")
    async def shortcut(ack, body, respond):
        await ack()
        await respond(f"Reading {body['message']['text']}")

    await slack.open_home("U2")
    view = await slack.home("U2")
    await slack.click(view, "Forget")
    await slack.choose(view, "static_select", "New")
    await slack.shortcut("review", await slack.post("this", channel="GNOBOT"))
    assert (await slack.message("forget")).channel == (await slack.message("new")).channel == "D2"
    assert (await slack.message("Reading this")).ephemeral
    assert slack.violations == []


async def test_pastes_arrive_mangled(slack, heard):
    await slack.mention("```\nif a < b && open(main.py): # https://example.com/?a=1&b=2\n```")
    [body] = await slack.until(lambda: heard)
    assert body["event"]["text"] == (
        "<@UBOT> ```\nif a &lt; b &amp;&amp; open(<http://main.py|main.py>): "
        "# <https://example.com/?a=1&amp;b=2>\n```"
    )
    code = body["event"]["blocks"][0]["elements"][1]
    assert [element["type"] for element in code["elements"]] == ["text", "link", "text", "link"]
    assert code["elements"][0]["text"] == "if a < b && open("


async def test_an_edit_is_a_new_event_and_a_redelivery_is_not(slack, heard):
    message = await slack.mention("hello")
    await slack.redeliver(message)
    await slack.edit(message, "hello again")
    await slack.until(lambda: len(heard) == 3)
    assert heard[0]["event_id"] == heard[1]["event_id"] != heard[2]["event_id"]
    assert "edited" in heard[2]["event"]


@pytest.mark.parametrize("how", ["close", "refresh"])
async def test_while_offline_events_wait_and_commands_are_lost(slack, heard, how):
    slack.fail_next("apps.connections.open", delay=0.3)
    await slack.drop_sockets(how)
    lost, _ = await asyncio.gather(slack.command("/review"), slack.dm("anyone?"))
    [body] = await slack.until(lambda: heard)
    assert (lost.delivered, body["event"]["text"], slack.violations) == (False, "anyone?", [])


async def test_a_missing_ack_is_a_violation(slack, app):
    slack.sockets.ack_seconds = 0.1
    assert not (await slack.command("/unheard")).acked
    assert slack.violations == ["no ack within 0.1 s: command /unheard"]


async def test_triggers_and_response_urls_wear_out(slack, client):
    sent = (await slack.command("/review")).sent
    await client.views_open(trigger_id=sent["trigger_id"], view=FORM)
    assert (
        await error_of(client.views_open(trigger_id=sent["trigger_id"], view=FORM)) == "exchanged_trigger_id"
    )
    slack.triggers["old"] = ("U1", float("-inf"))
    assert await error_of(client.views_open(trigger_id="old", view=FORM)) == "expired_trigger_id"
    hook = AsyncWebhookClient(sent["response_url"])
    assert [(await hook.send(text="hi")).status_code for _ in range(6)] == [200] * 5 + [404]


@pytest.mark.parametrize(
    ("blocks", "problem"),
    [
        ([section("x")] * 51, "51 items"),
        ([section("x" * 3001)], "3001 characters"),
        ([section("")], "0 characters"),
        ([section("x" * 2900)] * 5, "too long"),
        ([section("x") | {"block_id": "a"}] * 2, "duplicate block_id"),
        ([actions(button("A"), button("A"))], "duplicate action_id"),
        ([actions(button("A" * 76))], "76 characters"),
        ([actions(button("A", value="v" * 2001))], "2001 characters"),
        ([actions(menu("overflow", *"abcdef"))], "6 items"),
        ([actions()], "0 items"),
        ([{"type": "header", "text": plain("x") | {"verbatim": True}}], "has no verbatim"),
    ],
)
async def test_blocks_past_a_limit_are_refused_and_recorded(slack, client, blocks, problem):
    await error_of(client.chat_postMessage(channel="C1", text="x", blocks=blocks))
    assert problem in slack.violations[0]
    assert slack.messages() == []


@pytest.mark.parametrize(
    "change", [{"title": plain("x" * 25)}, {"submit": None}, {"private_metadata": "x" * 3001}]
)
async def test_a_modal_past_a_limit_is_refused(slack, client, change):
    call = client.views_open(trigger_id=slack.new_trigger("U1"), view=FORM | change)
    assert await error_of(call) == "invalid_arguments"


async def test_only_text_that_would_notify_counts_as_a_ping(slack, client):
    await client.chat_postMessage(
        channel="C1", text="@here", blocks=[section("&lt;!here&gt; @here", verbatim=True)]
    )
    assert slack.pings == []
    await client.chat_postMessage(channel="C1", text="<@U2>", blocks=[section("<!channel> @here")])
    assert slack.pings == ["<@U2>", "<!channel>", "@here"]


async def test_tokens_scopes_and_membership_are_enforced(slack, client):
    assert await error_of(client.auth_test(token="xoxb-other")) == "invalid_auth"
    assert await error_of(client.conversations_info(channel="G1")) == "missing_scope"
    assert await error_of(client.chat_postMessage(channel="CNOBOT", text="x")) == "not_in_channel"
    slack.scopes.add("chat:write.public")
    assert (await client.chat_postMessage(channel="CNOBOT", text="x"))["ok"]
    assert await error_of(client.chat_postMessage(channel="GNOBOT", text="x")) == "channel_not_found"
    assert (await client.conversations_info(channel="CEXT"))["channel"]["is_ext_shared"]
    assert (await client.users_info(user="UGUEST"))["user"]["is_restricted"]


async def test_a_deleted_message_takes_neither_edits_nor_replies(slack, client):
    ts = (await client.chat_postMessage(channel="C1", text="parent"))["ts"]
    assert await error_of(client.chat_update(channel="C1", ts=ts, text="x" * 4001)) == "msg_too_long"
    slack.delete(await slack.message("parent"))
    assert await error_of(client.chat_update(channel="C1", ts=ts, text="x")) == "message_not_found"
    assert await error_of(client.chat_postMessage(channel="C1", thread_ts=ts, text="x")) == "thread_not_found"


async def test_a_file_is_a_login_page_without_the_scope(slack):
    message = await slack.dm(files={"a b.patch": b"+x"})
    url = message.files[0]["url_private_download"]
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {slack.bot_token}"}) as http:
        assert await (await http.get(url)).read() == b"+x"
        slack.scopes.remove("files:read")
        async with http.get(url) as page:
            assert (page.status, page.content_type) == (200, "text/html")


async def test_faults_and_rate_limits_answer_429(slack, client):
    slack.fail_next("chat.postMessage", status=429, retry_after=7)
    with pytest.raises(SlackApiError) as caught:
        await client.chat_postMessage(channel="C1", text="x")
    assert caught.value.response.headers["Retry-After"] == "7"
    slack.rate_limits = True
    posts = [client.chat_postMessage(channel="C1", text="x") for _ in range(20)]
    await asyncio.gather(*posts, return_exceptions=True)
    assert 0 < len(slack.messages()) < 20


async def test_a_wait_that_fails_shows_the_conversation(slack, client):
    await client.chat_postMessage(channel="C1", text="something else")
    with pytest.raises(AssertionError, match="something else"):
        await slack.message("never said", timeout=0)
