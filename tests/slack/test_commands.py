"""Subcommands as a new user types them, and the ways that Slack delivers things."""

import socket
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import pytest

from bot.errors import Refused
from bot.slack.connection.files import download
from bot.slack.connection.payloads import attachment
from tests.harness.changes import printing
from tests.harness.processes import Bot

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


async def answered(slack, line, expected):
    mark = slack.mark()
    await slack.command(f"/review {line}")
    return await slack.message(expected, after=mark)


@pytest.mark.slow
async def test_subcommands_read_their_words_as_they_were_meant(slack, bot, cli):
    for line, expected in (
        ("teach --repo acme/pay", "There is no rule there"),
        ("teach --repo acme/pay --path src/", "There is no rule there"),
        ("teach --rpeo acme/pay Use UTC", "Use `--repo` and its value"),
        ("teach --repo --path src/ Use UTC", "Use `--repo` and its value"),
        ("teach us-east-1 is the only region", "M1: us-east-1 is"),
        ("teach me@example.com is the test address", "M2: me@example.com is"),
        ("teach --force is never pushed to lists", "put it in backticks"),
        ("teach `--force` is never pushed to lists", "M3: `--force` is"),
        ("teach .env files stay out of git", "M4: .env files"),
        ("memory lists", "1 memory"),
        ("memory list", "4 memories"),
        ("stats week", "All repositories, since"),
        ("stats all", "All repositories, all time"),
        ("stats acme/pay last 30 days", "acme/pay, since"),
        ("stats soon", "neither a period nor a repository"),
        ("hlep", "Did you mean `/review help`?"),
        ("settings", "Did you mean `/review config`?"),
        ("taech Use UTC for every timestamp", "Did you mean `/review teach`?"),
        ("frobnicate", "`/review help` lists"),
        ("help", "*The digest* is"),
        ("mute logging", "M5: Mute minor logging"),
        ("mute logging", "already muted by M5"),
        ("unmute logging", "I disabled M5"),
        ("unmute logging", "Nothing mutes logging"),
    ):
        await answered(slack, line, expected)
    assert (await cli("memory", "show", "M5", "--json")).one["disabled"]
    assert (await cli("memory", "show", "M6")).status


@pytest.mark.slow
async def test_notifications_files_and_home_clicks_arrive_whole(slack, forge, env, bot):
    url = forge.set_pull("acme/pay", 1, before={}, after={"a.py": "print(1)\n"})
    description = f"Follows acme/pay#2.\n```{printing('quoted.py')}```"
    news = slack.notify(attachments=[{"title": f"<{url}|#1 Fix refunds>", "text": description}])
    await slack.shortcut("review_message", news)
    await slack.message("a.py:1", thread=news)
    assert len(slack.messages("R2")) == 0

    # The request waits on disk while Slack is slow to say who sent it.
    slack.fail_next("users.info", delay=1)
    await slack.mention(files={f"fix_{TOKEN}.diff": printing("b.py")}, user="U2")
    await slack.message("b.py:2")
    stored = b"".join(path.read_bytes() for path in Path(env["PRECEDENT_HOME"]).glob("*.db*"))
    assert TOKEN.encode() not in stored and TOKEN not in slack.transcript()

    await slack.open_home()
    home = await slack.home()
    await slack.click_without_view(home, "Teach")
    await slack.submit(await slack.modal(), {"text": "Use UTC."})
    await slack.message("M1: Use UTC.", channel="D1")


@pytest.mark.slow
async def test_a_failed_handshake_is_tried_again_at_a_new_address(slack, env):
    slack.sockets.failing_handshakes = 1
    async with Bot(slack, env) as bot:
        slack.sockets.failing_handshakes = 1
        await slack.drop_sockets()
        await slack.connected(timeout=40)
        await answered(slack, "help", "I review code")
    assert "ticket" not in bot.log


class Loopback(aiohttp.ThreadedResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        return await super().resolve("127.0.0.1", port, socket.AF_INET)


async def test_a_download_follows_slack_to_its_file_store_and_nowhere_else(slack):
    def at(host):
        return slack.url.replace("127.0.0.1", host)

    info = slack.add_file("a.diff", "content", "U1")
    file = attachment(info | {"url_private_download": f"{at('slack.test')}/files-pri/{info['id']}/a.diff"})
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(resolver=Loopback())) as session:
        client = SimpleNamespace(base_url=at("slack.test"), token=slack.bot_token)
        gateway = SimpleNamespace(client=client, session=session)
        slack.file_redirects[file.id] = f"{at('slack-files.test')}/files-signed/{file.id}"
        assert await download(gateway, file) == b"content"
        for host, advice in (("other.test", "another site"), ("acme.slack.test", "files:read")):
            slack.file_redirects[file.id] = f"{at(host)}/files-signed/{file.id}"
            with pytest.raises(Refused, match=advice):
                await download(gateway, file)
    assert [call.arguments for call in slack.calls_to("stored_file")] == [{"token": ""}]
