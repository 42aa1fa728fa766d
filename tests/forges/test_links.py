from dataclasses import asdict

import pytest

from bot.clock import Clock
from bot.errors import Refused
from bot.forges.client import Forges
from bot.forges.links import Link, repo_of_remote
from tests.forges.conftest import settings_of


def configured(github="https://api.github.com", gitlab="https://gitlab.com", **others):
    """These tests only parse, so no request is ever made."""
    return Forges(settings_of(github_api_url=github, gitlab_url=gitlab, **others), Clock())


@pytest.mark.parametrize(
    "text",
    [
        "https://github.com/acme/pay/pull/412",
        "https://www.GitHub.com/Acme/Pay/pull/412/files?w=1#diff-abc",
        "http://github.com/acme/pay/pull/412.diff",
        "github.com/acme/pay/pull/412/",
        "<https://github.com/acme/pay/pull/412?a=1&amp;b=2|Retry failed charges>",
        "<http://github.com/acme/pay/pull/412|github.com/acme/pay/pull/412>",
        "See [this](https://github.com/acme/pay/pull/412#issuecomment-1).",
        "PR:https://github.com/acme/pay/pull/412?",
        "please review acme/pay#412, thanks",
    ],
)
def test_every_spelling_of_a_pull_request_is_one_link(text):
    link = configured().parse_link(text)

    assert link == Link("github", "acme/pay", "pull", "412", "https://github.com/acme/pay/pull/412")
    assert Link(**asdict(link)).label == "acme/pay#412"


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("https://github.com/acme/pay/commit/ABCDEF0123.patch", "acme/pay@abcdef0"),
        ("https://github.com/acme/pay/pull/4/commits/abcdef0123", "acme/pay@abcdef0"),
        ("https://github.com/acme/pay/compare/v1.0...bob:fix/a%23b.diff", "acme/pay@v1.0...bob:fix/a#b"),
        ("https://gitlab.com/acme/money/pay/-/merge_requests/7/diffs#note_1", "acme/money/pay!7"),
        ("https://gitlab.com/acme/compare/pay/-/merge_requests/7", "acme/compare/pay!7"),
        ("https://gitlab.com/acme/money/compare/pay/-/merge_requests/7", "acme/money/compare/pay!7"),
        ("https://gitlab.com/acme/pay/merge_requests/7", "acme/pay!7"),
    ],
)
def test_other_changes_are_recognised(url, label):
    assert configured().parse_link(url).label == label


def test_links_come_once_each_in_order_and_other_addresses_are_ignored():
    text = "b/b#2 https://example.invalid/c/c#3 https://github.com/a/a/pull/1 github.com/b/b/pull/2/files"
    assert [link.label for link in configured().find_links(text)] == ["b/b#2", "a/a#1"]


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com.example.invalid/acme/pay/pull/1",
        "https://github.com@example.invalid/acme/pay/pull/1",
        "https://example.invalid/github.com/acme/pay/pull/1",
        "https://github.com:8443/acme/pay/pull/1",
    ],
)
def test_a_host_that_is_not_configured_is_refused(url):
    with pytest.raises(Refused, match="not a configured forge"):
        configured().parse_link(url)


@pytest.mark.parametrize(
    "path",
    ["acme/pay", "acme/pay/issues/3", "../pay/pull/1", "acme/pay/compare/a...%2e%2e/user", "a/b/pull/1x"],
)
def test_a_page_that_is_not_a_change_is_refused(path):
    with pytest.raises(Refused, match="Send a link to a pull request"):
        configured().parse_link(f"https://github.com/{path}")


@pytest.mark.parametrize(
    ("api", "site"),
    [
        ("https://git.example.invalid/api/v3/", "https://git.example.invalid"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
    ],
)
def test_an_enterprise_install_takes_its_own_links_and_not_github_coms(api, site):
    forges = configured(github=api)

    assert forges.parse_link("acme/pay#1") == forges.parse_link(f"{site}/acme/pay/pull/1")
    with pytest.raises(Refused, match=r"github\.com is not a configured forge"):
        forges.parse_link("https://github.com/acme/pay/pull/1")


def test_a_proxy_takes_github_coms_links_and_its_own():
    forges = configured(github="https://proxy.example.invalid/github")
    assert len(forges.find_links("github.com/a/a/pull/1 https://proxy.example.invalid/b/b/pull/2")) == 2


def test_a_gitlab_in_a_folder_takes_only_its_own_links():
    forges = configured(gitlab="https://example.invalid/git/")

    assert forges.parse_link("https://example.invalid/git/acme/pay/-/merge_requests/1").repo == "acme/pay"
    assert forges.find_links("https://gitlab.com/acme/pay/-/merge_requests/1") == []


def test_a_finding_links_to_its_line_at_the_reviewed_commit():
    forges = configured()
    pull, merge = forges.find_links("acme/pay#1 acme/pay!1")

    assert forges.line_url(pull, "abc", "a b.py", 3) == "https://github.com/acme/pay/blob/abc/a%20b.py#L3"
    assert (
        forges.line_url(merge, "abc", "a.md", 3) == "https://gitlab.com/acme/pay/-/blob/abc/a.md?plain=1#L3"
    )
    assert forges.line_url(pull, None, "a.py", 3) is None


@pytest.mark.parametrize(
    ("remote", "repo"),
    [
        ("git@github.com:Acme/Pay.git\n", "acme/pay"),
        ("https://user:word@github.com/acme/pay/", "acme/pay"),
        ("ssh://git@example.invalid:2222/acme/money/pay.git", "acme/money/pay"),
        ("work:acme/pay", "acme/pay"),
        ("/srv/git/pay.git", None),
        ("file:///srv/git/pay.git", None),
        ("C:/repos/pay", None),
        ("", None),
    ],
)
def test_a_remote_names_its_repository(remote, repo):
    assert repo_of_remote(remote) == repo


def test_gitea_has_links_of_its_own_and_shares_the_short_form_with_github():
    site = "https://example.invalid/code"
    forges = configured(gitea_url=f"{site}/api/v1/")
    pull = forges.parse_link(f"{site}/Acme/Pay/pulls/7/files#diff-1")

    assert (
        pull
        == forges.parse_link("acme/pay#7")
        == Link("gitea", "acme/pay", "pull", "7", f"{site}/acme/pay/pulls/7")
    )
    assert forges.line_url(pull, "abc", "a.md", 3) == f"{site}/acme/pay/src/commit/abc/a.md?display=source#L3"
    assert configured(gitea_url=site, gitea_token="t", github_token="t").parse_link("a/b#7").forge == "github"


@pytest.mark.parametrize(
    ("remote", "forge"),
    [
        ("git@github.com:acme/pay.git", "github"),
        ("https://token@gitlab.com/acme/money/pay", "gitlab"),
        ("ssh://git@code.example.invalid:2222/acme/pay.git", "gitea"),
        ("https://code.example.invalid:3000/acme/pay.git", "gitea"),
        ("git@example.invalid:acme/pay.git", None),
        ("/srv/git/pay.git", None),
    ],
)
def test_a_remote_names_its_forge(remote, forge):
    assert configured(gitea_url="https://code.example.invalid:3000").of_remote(remote) == forge
