import asyncio
import random
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from bot.clock import Clock
from bot.repos.git import RepositoryUnavailable
from bot.repos.mirrors import Mirrors, Remote
from tests.fakes.git_server import GitServer
from tests.repos.scratch import Scratch

pytestmark = pytest.mark.slow

REF = "refs/pull/7/head"
FETCH = """
import asyncio, pathlib, sys
from bot.repos.mirrors import Mirrors, Remote
folder, url, ref, sha = sys.argv[1:]
tree = asyncio.run(Mirrors(pathlib.Path(folder)).tree(Remote(url, token=input()), ref, sha))
print(tree.read("a.py"), end="")
"""


class Later(Clock):
    def __init__(self, days):
        self.days = days

    def now(self):
        return super().now() + timedelta(days=self.days)


@pytest.fixture
def server(tmp_path):
    with GitServer(tmp_path / "forge") as server:
        yield server


@pytest.fixture
def push(server):
    repo = Scratch(server.root / "acme/pay", {"a.py": "a = 0\n"})
    repo.git("checkout", "-q", "--detach")

    def pushed(files):
        sha = repo.commit(files)
        repo.git("update-ref", REF, sha)
        return sha

    pushed.repo = repo
    return pushed


@pytest.fixture
def remote(server):
    return Remote(f"{server.url}/acme/pay", server.user, server.token)


@pytest.fixture
def mirrors(tmp_path):
    return Mirrors(tmp_path / "mirrors")


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


async def reason(attempt):
    with pytest.raises(RepositoryUnavailable) as caught:
        await attempt
    return caught.value.reason


async def start_fetch(mirrors, remote, sha):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", FETCH, mirrors.folder, remote.url, REF, sha),
        cwd=Path(__file__).parents[2],
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    process.stdin.write(f"{remote.token}\n".encode())
    return process


async def test_a_commit_is_fetched_once_and_stays_readable_after_a_push(mirrors, remote, server, push):
    first = push({"a.py": "a = 1\n"})
    await mirrors.tree(remote, REF, first)
    second = await mirrors.tree(remote, REF, push({"a.py": "a = 2\n"}))
    server.requests.clear()
    assert (await mirrors.tree(remote, REF, first)).read("a.py") == "a = 1\n"
    assert second.read("a.py") == "a = 2\n" and second.search(["a"]) == {"a": ["a.py"]}
    assert not server.requests and not list(mirrors.folder.rglob("a.py"))


async def test_the_default_branch_is_read_as_it_is_now(mirrors, remote, push):
    push({"a.py": "a = 1\n"})
    push.repo.git("checkout", "-q", "main")
    assert (await mirrors.default_tree(remote)).read("a.py") == "a = 0\n"
    merged = push.repo.commit({"a.py": "a = 5\n"})
    assert (await mirrors.default_tree(remote)).sha == merged


async def test_only_the_expected_commit_is_ever_given(mirrors, remote, server, push):
    older, old, _ = (push({"a.py": f"a = {number}\n"}) for number in (1, 2, 3))
    assert (await mirrors.tree(remote, REF, old)).read("a.py") == "a = 2\n"
    assert await reason(mirrors.tree(remote, REF, "1" * 40)) == "the commit is no longer there"
    server.protocol_v2 = False
    assert await reason(mirrors.tree(remote, REF, older)) == "the commit is no longer there"
    server.protocol_v2 = True
    assert (await mirrors.tree(remote, "refs/pull/8/head", older)).sha == older


async def test_the_token_is_on_no_command_line_and_in_no_file(mirrors, remote, server, push, monkeypatch):
    monkeypatch.setenv("GIT_TRACE_CURL", str(mirrors.folder / "trace"))
    monkeypatch.setenv("GIT_TRACE_REDACT", "0")
    server.flowing.clear()
    fetch = asyncio.create_task(mirrors.tree(remote, REF, push({"x.bin": noise(300_000)})))
    assert await asyncio.to_thread(server.stalled.wait, 60)
    commands = " ".join(word for child in psutil.Process().children(True) for word in child.cmdline())
    server.flowing.set()
    await fetch
    stored = b"".join(file.read_bytes() for file in mirrors.folder.rglob("*") if file.is_file())
    assert "fetch" in commands
    for secret in (server.token, server.authorization.split()[1]):
        assert secret not in commands + repr(remote) and secret.encode() not in stored


async def test_each_failure_has_a_short_reason(mirrors, remote, server, push, monkeypatch, tmp_path):
    sha = push({})
    with GitServer(tmp_path) as stopped:
        pass
    (tmp_path / "file").touch()
    for these, there, expected in [
        (mirrors, replace(remote, token="wrong"), "no access to it"),
        (mirrors, replace(remote, token=None), "no access to it"),
        (mirrors, replace(remote, url=f"{server.url}/acme/other"), "no access to it"),
        (mirrors, replace(remote, url=f"{stopped.url}/acme/pay"), "its server could not be reached"),
        (mirrors, Remote(push.repo.folder.as_uri()), "its address is not a plain http(s) URL"),
        (mirrors, Remote(remote.url.replace("//", "//me:pw@")), "its address is not a plain http(s) URL"),
        (replace(mirrors, enabled=False), remote, "mirrors are turned off"),
        (Mirrors(tmp_path / "file/x"), remote, "its mirror could not be written (Not a directory)"),
    ]:
        assert await reason(these.tree(there, REF, sha)) == expected
    assert await reason(mirrors.tree(remote, "--all", sha)) == "the change names no valid commit"
    monkeypatch.setenv("PATH", str(tmp_path))
    assert await reason(mirrors.tree(remote, REF, sha)) == "git is not installed"


async def test_a_redirect_is_not_followed(mirrors, remote, server, push):
    with GitServer(server.root) as other:
        server.redirect_to = other.url
        assert await reason(mirrors.tree(remote, REF, push({}))) == "its address redirects elsewhere"
    assert not other.requests


async def test_a_stalled_server_is_given_up_on(mirrors, remote, server, push):
    server.flowing.clear()
    assert "took more than" in await reason(replace(mirrors, timeout=1).tree(remote, REF, push({})))


async def test_a_download_stops_at_the_cap_and_is_not_tried_at_every_review(mirrors, remote, server, push):
    small, sha = replace(mirrors, max_bytes=100_000, timeout=30), push({"x.bin": noise(4_000_000)})
    server.flowing.clear()
    assert "larger than" in await reason(small.tree(remote, REF, sha)), "before the second half is sent"
    server.flowing.set()
    assert not list(mirrors.folder.glob("*.git"))

    server.requests.clear()
    assert "larger than" in await reason(small.tree(remote, REF, sha)) and not server.requests
    assert "larger than" in await reason(replace(small, clock=Later(8)).tree(remote, REF, sha))
    assert server.requests
    assert (await mirrors.tree(remote, REF, sha)).sha == sha


async def test_a_mirror_filled_by_earlier_commits_starts_again(mirrors, remote, push):
    small = replace(mirrors, max_bytes=100_000)
    for seed in range(3):
        tree = await small.tree(remote, REF, push({"x.bin": noise(60_000, seed)}))
        assert dict(tree.read_raw(["x.bin"])) == {"x.bin": noise(60_000, seed)}
        assert sum(file.stat().st_size for file in mirrors.folder.rglob("*.pack")) < 100_000


async def test_unused_mirrors_are_removed(mirrors, remote, push):
    sha = push({})
    await mirrors.tree(remote, REF, sha)
    tree = await replace(mirrors, clock=Later(10)).tree(remote, REF, sha)
    assert replace(mirrors, clock=Later(20)).prune() == 0
    assert replace(mirrors, clock=Later(25)).prune() == 1
    with pytest.raises(RepositoryUnavailable):
        tree.read("a.py")
    await mirrors.tree(remote, REF, sha)
    assert replace(mirrors, enabled=False).prune() == 1


async def test_a_damaged_mirror_is_replaced(mirrors, remote, push):
    sha = push({})
    await mirrors.tree(remote, REF, sha)
    for pattern in ("HEAD", "*.pack"):
        next(mirrors.folder.rglob(pattern)).unlink()
        assert (await mirrors.tree(remote, REF, sha)).read("a.py") == "a = 0\n"


async def test_several_processes_share_one_download(mirrors, remote, server, push):
    sha = push({"a.py": "a = 1\n"})
    processes = [await start_fetch(mirrors, remote, sha) for _ in range(4)]
    assert [(await process.communicate())[0] for process in processes] == [b"a = 1\n"] * 4
    assert sum("info/refs" in path for path, _ in server.requests) == 1


@pytest.mark.parametrize("git_too", [False, True])
async def test_a_fetch_that_was_killed_does_not_spoil_the_next(mirrors, remote, server, push, git_too):
    sha = push({"a.py": "a = 1\n", "x.bin": noise(1_000_000)})
    server.flowing.clear()
    process = await start_fetch(mirrors, remote, sha)
    while not list(mirrors.folder.rglob("tmp_pack*")):
        await asyncio.sleep(0.02)
    children = psutil.Process(process.pid).children(recursive=True)
    for victim in [process, *(children if git_too else [])]:
        with suppress(psutil.NoSuchProcess):
            victim.kill()
    await process.wait()
    if not git_too:
        assert (
            await reason(replace(mirrors, timeout=0.1).tree(remote, REF, sha)) == "it is still being fetched"
        )
    server.flowing.set()
    assert (await mirrors.tree(remote, REF, sha)).read("a.py") == "a = 1\n"
    assert not list(mirrors.folder.rglob("tmp_pack*"))
