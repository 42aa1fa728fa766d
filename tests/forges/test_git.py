import asyncio
import base64
import subprocess

import pytest

from bot.clock import Clock
from bot.forges.client import Forges
from tests.fakes.forges import Repository
from tests.forges.conftest import settings_of

pytestmark = pytest.mark.slow


async def fetched(folder, remote, ref):
    mirror = Repository(folder)
    secret = base64.b64encode(f"{remote.user}:{remote.token}".encode()).decode()
    header = ["-c", f"http.extraHeader=Authorization: Basic {secret}"] if remote.token else []
    quiet = ["-c", "core.askPass=true"]
    await asyncio.to_thread(mirror.git, *quiet, *header, "fetch", "--depth=1", "--no-tags", remote.url, ref)
    return mirror.git("rev-parse", "FETCH_HEAD").decode().strip(), mirror.git("show", "FETCH_HEAD:a.py")


async def test_a_mirror_can_fetch_the_default_branch_and_each_kind_of_change(forge, forges, client, tmp_path):
    head = forge.set_files("acme/pay", {"a.py": "x = 0\n"}, private=True, branch="trunk")
    link = forges.parse_link(forge.open_pull("acme/pay", 7, {"a.py": "x = 1\n"}, fork=True))
    sha = forge.push("acme/pay", 7, {"a.py": "x = 2\n"}, force=True)
    commit = await forges.fetch(forges.parse_link(forge.set_commit("acme/pay", after={"a.py": "x = 3\n"})))
    remote = await client.git_remote("acme/pay")

    assert await fetched(tmp_path, remote, "HEAD") == (head, b"x = 0\n")
    assert await fetched(tmp_path, remote, link.head_ref) == (sha, b"x = 2\n")
    assert await fetched(tmp_path, remote, commit.sha) == (commit.sha, b"x = 3\n")
    assert forge.token not in repr(remote)


@pytest.mark.parametrize("token", [None, "expired"])
async def test_a_private_repository_is_fetched_only_with_its_token(forge, client, tmp_path, token):
    forge.set_files("acme/pay", {"a.py": "x = 0\n"}, private=True)
    remote = await client.git_remote("acme/pay")
    with pytest.raises(subprocess.CalledProcessError):
        await fetched(tmp_path, remote._replace(token=token), "HEAD")


@pytest.mark.parametrize(
    ("api", "site"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://git.acme.example/api/v3", "https://git.acme.example"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
    ],
)
async def test_the_clone_address_is_on_the_host_that_the_token_is_for(api, site):
    """No request is made."""
    gitlab = {"gitlab_url": "https://acme.example/lab/", "gitlab_token": None}
    forges = Forges(settings_of(github_api_url=api, github_token="t", **gitlab), Clock())

    assert await forges["github"].git_remote("a/b") == (f"{site}/a/b.git", "x-access-token", "t")
    assert await forges["gitlab"].git_remote("a/b/c") == (
        "https://acme.example/lab/a/b/c.git",
        "oauth2",
        None,
    )
