"""What only a real process shows."""

from pathlib import Path

import psutil

from bot.memory.hindsight.embedded.launch import Launch
from bot.memory.hindsight.embedded.server import EmbeddedServer
from tests.fakes.waiting import wait_for
from tests.harness.changes import printing
from tests.harness.processes import run_command


async def test_the_demo_plays_the_loop_and_leaves_nothing_behind(tmp_path):
    home, scratch = tmp_path / "home", tmp_path / "scratch"
    scratch.mkdir()
    result = await run_command({"PRECEDENT_HOME": str(home), "TMPDIR": str(scratch)}, "demo")
    assert result.status == 0, result.err
    beats = [
        "no model",
        "Remembered as M1",
        "From M1",
        "1 memory stored",
        "nothing stored on that",
        "Not confirmed",
        "Hindsight holds 0",
    ]
    assert [result.out.index(beat) for beat in beats] == sorted(result.out.index(beat) for beat in beats)
    assert "M1" not in result.out.partition("Hindsight holds 0")[2]
    assert not home.exists()
    assert list(scratch.iterdir()) == []
    assert [p for p in psutil.process_iter(["environ"]) if str(scratch) in str(p.info["environ"])] == []


async def test_serve_without_tokens_or_with_wrong_ones_says_what_to_do(env, slack):
    for tokens, advice in (
        ({}, "SLACK_BOT_TOKEN and SLACK_APP_TOKEN"),
        (slack.env | {"SLACK_APP_TOKEN": "xapp-wrong"}, "does not accept"),
    ):
        result = await run_command(env | tokens, "serve")
        assert (result.status, result.err.count("\n")) == (2, 1)
        assert advice in result.err


async def test_the_embedded_server_starts_on_first_need_and_comes_back_after_a_crash(cli, env):
    del env["HINDSIGHT_URL"], env["HINDSIGHT_API_KEY"]
    server = EmbeddedServer(Path(env["PRECEDENT_HOME"]), print)

    async def memory_state():
        return (await cli("review", "-", "--json", stdin=printing())).one["memory"]["state"]

    try:
        assert (await memory_state(), server.endpoint()) == ("on", None)
        assert "stays up until you run `precedent stop`" in (await cli("teach", "Use UTC.")).err
        Launch.read(server.log.with_name("server.json")).process().kill()
        await wait_for(server.has_crashed, 30, str)
        assert await memory_state() == "degraded"
        await wait_for(server.endpoint, 120, server.log.read_text)
        await server.ensure()
        assert await memory_state() == "on"
        assert (await cli("stop", "--json")).one == {"stopped": True}
        assert not server.has_crashed()
    finally:
        await server.destroy()
