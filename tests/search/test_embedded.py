"""A start takes many seconds, so each test here follows one server through several mishaps."""

import asyncio
import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest

from bot.errors import Unavailable
from bot.memory.hindsight.embedded import launch as processes
from bot.memory.hindsight.embedded.launch import Launch
from bot.memory.hindsight.embedded.postgres import Postgres
from bot.memory.hindsight.embedded.server import EmbeddedServer
from tests.search.team import LOGGING, TIMEOUTS, eventually

pytestmark = pytest.mark.slow

STARTER = """
import asyncio, pathlib, sys
from bot.memory.hindsight.embedded.server import EmbeddedServer
asyncio.run(EmbeddedServer(pathlib.Path(sys.argv[1]), print).ensure())
"""


@pytest.fixture
async def server(tmp_path):
    said = []
    server = EmbeddedServer(tmp_path / "home", said.append)
    server.said = said
    yield server
    await server.destroy()


def launch_of(server):
    return Launch.read(server.log.with_name("server.json"))


def parts(server):
    launch = launch_of(server)
    return [launch.process(), *Postgres(Path(launch.database)).processes()]


def running(found):
    return [part for part in found if processes.status(part) not in ("dead", "zombie")]


def test_the_server_is_private_to_this_machine_and_this_user(hindsight_server, hindsight):
    launch = launch_of(hindsight_server)
    listening = {
        connection.laddr.ip
        for connection in psutil.net_connections()
        if connection.status == "LISTEN" and connection.laddr.port in (launch.port, postgres_port(launch))
    }

    assert listening == {"127.0.0.1"}
    assert httpx.get(f"{hindsight.url}/v1/default/banks").status_code == 401
    for path in (hindsight_server.log, launch.path, Path(launch.path).parent, launch.database):
        assert not Path(path).stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def postgres_port(launch):
    return int(next(Path(launch.database).rglob("postmaster.pid")).read_text().split("\n")[3])


async def test_forgotten_text_is_in_no_log_and_no_table(join, hindsight_server):
    team, launch = join(server=hindsight_server), launch_of(hindsight_server)
    memory = await team.teach("Quokkas review every migration.")
    await team.sync()
    assert (await team.ask("what about quokkas?")).memories
    await team.edit(memory, "Quokkas review nothing.")
    await team.sync()

    def tables_with_it():
        with psycopg.connect(
            host="127.0.0.1", port=postgres_port(launch), user="postgres", password=launch.password
        ) as db:
            tables = [
                name for (name,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname='public'")
            ]
            return [
                t for t in tables if db.execute(f"SELECT 1 FROM {t} t WHERE t::text ~* 'quokka'").fetchone()
            ]

    assert tables_with_it()
    await team.forget(memory)
    await team.sync()

    assert tables_with_it() == []
    for log in (hindsight_server.log, *Path(launch.database).rglob("*.log")):
        assert b"quokka" not in log.read_bytes().lower()


async def test_a_copied_data_folder_does_not_claim_the_original_s_server(hindsight_server, server):
    server.log.parent.mkdir(parents=True)
    shutil.copy(launch_of(hindsight_server).path, server.log.parent)

    assert server.endpoint() is None
    assert not await server.stop()
    await server.destroy()
    assert httpx.get(f"{hindsight_server.endpoint().url}/health", timeout=30).is_success


async def test_a_stranger_with_the_recorded_pid_is_left_alone(server):
    record = server.log.with_name("server.json")
    record.parent.mkdir(parents=True)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stranger:
        Launch(str(record), str(record.with_name("postgres-x")), pid=stranger.pid, ready=True).write()

        assert server.endpoint() is None
        assert not await server.stop()
        assert stranger.poll() is None
        stranger.communicate(b"\n")


async def test_a_failed_start_says_why_and_leaves_nothing_running(server, tmp_path, monkeypatch):
    (tmp_path / "hindsight_api.py").write_text("raise ImportError('a broken install')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    with pytest.raises(Unavailable, match=rf"a broken install.*{server.log}.*HINDSIGHT_URL"):
        await server.ensure()

    assert parts(server) == [None]


async def test_racing_commands_share_one_server_that_outlives_them_and_ends_with_its_folder(server, tmp_path):
    home = tmp_path / "home"
    home.mkdir(mode=0o700)
    (home / ".env").write_text("HINDSIGHT_API_PORT=not-a-port\n")
    with subprocess.Popen(
        [sys.executable, "-c", STARTER, str(home)],
        env=os.environ | {"GROQ_API_KEY": "not-for-hindsight", "PATH": ""},
        cwd=home,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as starter:
        await eventually(lambda: asyncio.to_thread(server.endpoint))
        os.killpg(starter.pid, signal.SIGKILL)
        starter.communicate(timeout=30)
    first = server.endpoint()

    assert await asyncio.gather(server.ensure(), EmbeddedServer(home, print).ensure()) == [first, first]
    everything, database = parts(server), Path(launch_of(server).database)
    assert "GROQ_API_KEY" not in everything[0].environ()

    shutil.rmtree(home)
    await asyncio.to_thread(processes.wait, everything, 30)
    assert running(everything) == []
    assert not database.exists()


async def test_serving_outlasts_a_hung_server_and_a_corrupt_database(server, join):
    team = join(server=server)
    await team.teach(LOGGING)
    assert (await team.recall()).degraded
    assert server.said == []

    serving = asyncio.create_task(team.indexer.run_forever())
    try:
        await eventually(team.converged, 120)
        assert "`precedent stop`" in server.said[-1]
        hung, first = parts(server), launch_of(server)
        processes.send(hung, signal.SIGSTOP)
        for vital in Path(first.database).rglob("PG_VERSION"):
            vital.write_bytes(b"damaged")
        await team.teach(TIMEOUTS)
        await eventually(team.converged, 150)
    finally:
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving
    assert running(hung) == []
    assert not Path(first.database).exists()

    last = parts(server)
    processes.send(last, signal.SIGSTOP)
    assert await server.stop()
    assert running(last) == []
    assert not await server.stop()
    database = Path(launch_of(server).database)
    await server.destroy()
    assert not database.exists()
