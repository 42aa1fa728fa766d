import asyncio

import pytest
from aiohttp import web

from bot.errors import Refused
from bot.forges.types import Account
from tests.fakes.forges import github_description
from tests.fakes.forges.records import Request
from tests.outside import need

pytestmark = pytest.mark.slow

REPO = "acme/pay"
FILES = {"a.py": "x = 1\n"}


@pytest.fixture
def as_app(github, connect):
    app_id, key = github.install_app(REPO, "acme/web")
    return lambda **changes: connect(
        **{"github_token": None, "github_app_id": app_id, "github_app_key": key} | changes
    )


async def test_a_name_that_fits_no_forge_or_both_says_what_to_do(github, gitlab, forges):
    github.repo(REPO), gitlab.repo(REPO)
    for text, advice in [
        (REPO, "Give its address"),
        ("acme/none", "could not find"),
        ("pay", "such as acme/pay"),
        ("https://example.invalid/acme/pay", "configured forge"),
    ]:
        with pytest.raises(Refused, match=advice):
            await forges.locate(text)
    assert (await forges.locate(f"{gitlab.url}/{REPO}/-/tree/main")).forge == "gitlab"


async def test_only_people_who_may_push_can_write(forge, client):
    roles = ("admin", "maintain", "write", "triage", "read")
    for role in roles:
        forge.set_role(REPO, role, role)
    people = [Account(str(forge.account(login).id), login, False) for login in (*roles, "outsider")]
    people += [Account("5", "unknown", False), Account("", "ghost", False)]

    assert [person.login for person in people if await client.can_write(REPO, person)] == list(roles[:3])
    forge.set_role(REPO, "admin", "read")
    assert not await client.can_write(REPO, people[0])


async def test_an_app_reads_and_comments_under_its_own_name(github, as_app):
    forges = as_app()
    link = forges.parse_link(github.open_pull(REPO, 1, FILES, private=True))
    await forges.fetch(link)
    url = await forges.post_review(link, None, "Fine.", [])
    me = await forges["github"].identity(REPO)

    assert (me.login, me.is_bot, await forges.find_review(link, "Fine.")) == ("precedent-app[bot]", True, url)
    assert await forges["github"].threads(link) == []
    assert (await forges["github"].git_remote(REPO)).token in github.app_tokens


async def test_an_apps_token_is_shared_and_renewed_when_it_expires_or_is_revoked(github, as_app, clock):
    github.set_files(REPO, FILES, private=True), github.set_files("acme/web", FILES, private=True)
    hub = as_app()["github"]
    await asyncio.gather(*map(hub.repository, [REPO, "acme/web"] * 3))
    assert len(github.app_tokens) == 1

    clock.pass_time(3600)
    await hub.repository(REPO)
    assert len(github.app_tokens) == 2 and 401 not in [request.status for request in github.requests]

    github.app_tokens.clear()
    assert (await hub.repository(REPO)).head


async def test_the_token_serves_where_the_app_is_not_installed(github, as_app):
    github.set_files("acme/other", FILES, private=True)
    hub = as_app(github_token=github.token)["github"]
    assert [(await hub.identity(repo)).login for repo in ("acme/other", REPO)] == [
        github.login,
        "precedent-app[bot]",
    ]


async def test_the_token_of_an_actions_job_knows_its_own_comments(github, as_app, connect):
    link = connect().parse_link(github.open_pull(REPO, 1, FILES))
    forges = connect(github_token=(await as_app()["github"].git_remote(REPO)).token)
    assert await forges.post_review(link, None, "Fine.", []) == await forges.find_review(link, "Fine.")


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"github_app_key": "/keys/app.pem"}, "not a private key"),
        ({"github_app_key": None}, "needs both"),
        ({"github_app_id": "1"}, "rejected the App"),
    ],
)
async def test_the_probe_says_what_is_wrong_with_an_app(as_app, change, advice):
    _, ok, detail = (await as_app(**change).probe())[0]
    assert not ok and advice in detail


async def test_an_apps_key_may_be_on_one_line(github, as_app):
    key = github.install_app()[1].replace("\n", "\\n")
    assert (await as_app(github_app_key=key).probe())[0][1]


@pytest.mark.parametrize("is_app", [True, False])
@pytest.mark.parametrize(
    ("permissions", "ok", "named"),
    [
        ({"contents": "write", "pull_requests": "write", "statuses": "write"}, True, []),
        ({"contents": "read", "pull_requests": "write"}, True, ["Commit statuses: write", "Contents: write"]),
        (
            {"contents": "write", "pull_requests": "read", "statuses": "write"},
            False,
            ["Pull requests: write"],
        ),
        ({"pull_requests": "write", "statuses": "write"}, False, ["Contents: read", "Contents: write"]),
    ],
)
async def test_the_probe_names_each_permission_missing_on_github(
    github, as_app, forges, is_app, permissions, ok, named
):
    github.set_files(REPO, FILES, private=True)
    github.permissions = permissions
    name, passed, detail = (await (as_app() if is_app else forges).probe([REPO]))[-1]

    assert (name, passed, detail.split('"')[1::2]) == (REPO, ok, named)
    assert github.repos[REPO].statuses == []


async def test_the_probe_names_a_missing_scope_role_or_installation(github, gitlab, as_app):
    github.repo("acme/other")
    gitlab.set_files("acme/money/pay", FILES, private=True)
    gitlab.set_role("acme/money/pay", gitlab.login, "read")
    gitlab.scopes = ["read_api"]
    *_, hub, lab, lost = await as_app().probe(["acme/other", "acme/money/pay", "acme/none"])

    assert (hub[1], lab[1], lost[1]) == (False, False, False)
    assert "App installed" in hub[2] and "could not find" in lost[2]
    assert all(name in lab[2] for name in ("api scope", "Reporter", "Developer"))


def test_githubs_description_catches_what_github_would_not_take_or_send():
    need(github_description.is_available(), "npm, to download GitHub's description of its API")
    description = github_description.ApiDescription()
    request = Request("POST", "", {"page": "1"}, {}, {"state": "failed"})
    reply = web.json_response({"id": "7", "creator": {"name": "A", "invented": 1}}, status=201)
    description.check("/repos/{owner}/{repo}/statuses/{sha}", request, reply)
    description.check_query("{ viewer { nickname } }")

    for fault, word in zip(
        description.faults, ["?page", "failed", "$.id", "invented", "nickname"], strict=True
    ):
        assert word in fault


async def test_a_forge_with_no_credentials_that_is_down_does_not_hide_a_repository(github, gitlab, connect):
    github.set_files(REPO, {"a.py": ""})
    gitlab.fail_next(502, times=20)
    assert (await connect(gitlab_token=None).locate(REPO)).forge == "github"
