import json

import pytest

from bot.diffs.read import MAX_BYTES
from bot.errors import Refused, Unavailable
from tests.fakes.forges import FakeGitHub

pytestmark = pytest.mark.slow

OLD = "".join(f"value_{number} = {number}\n" for number in range(30))
NEW = OLD.replace("value_20 = 20", "value_20 = eval(text)")
EDIT = {"before": {"pay/retry.py": OLD}, "after": {"pay/retry.py": NEW}}
MIXED = {
    "before": {"pay/retry.py": OLD, "old name.py": "keep = True\n", "gone.py": "x = 1\n", "logo.png": b"\0a"},
    "after": {
        "pay/retry.py": NEW,
        "né name.py": "keep = True\n",
        "logo.png": b"\0b",
        "pay/__init__.py": "",
        "uv.lock": "version = 1\n",
        "page.html": "<p>a &lt; b</p>\n",
    },
}
MIXED_SKIPS = {
    "pay/retry.py": None,
    "page.html": None,
    "né name.py": "renamed without changes",
    "gone.py": None,
    "logo.png": "binary",
    "pay/__init__.py": "empty file",
    "uv.lock": "lock file",
}


def added(change):
    return [(file.path, line.number, line.text) for file in change.diff.files for line in file.added()]


def many(count):
    return {f"src/file_{number:03}.py": f"x = {number}\n" for number in range(count)}


async def test_commits_and_comparisons_are_read(forge, fetch):
    commit = await fetch(forge.set_commit("acme/pay", **EDIT, title="Retry", body="Because."))
    comparison = await fetch(forge.set_compare("acme/pay", "main...fix/retry", **EDIT))

    assert added(commit) == added(comparison) == [("pay/retry.py", 21, "value_20 = eval(text)")]
    assert (commit.title, commit.description) == ("Retry", "Because.")
    changes = forge.repos["acme/pay"].changes
    assert (commit.sha in changes, comparison.sha) == (True, changes["main...fix/retry"].sha)
    assert (commit.messages, comparison.messages) == (("Retry\n\nBecause.",), ("A change",))


async def test_a_comparison_with_no_base_starts_at_the_default_branch(github, fetch):
    github.set_compare("acme/pay", "main...fix", **EDIT)
    assert len(added(await fetch("https://github.com/acme/pay/compare/fix?expand=1"))) == 1


async def test_nested_groups_are_one_project(gitlab, fetch):
    gitlab.set_pull("acme/money/pay", 7, **EDIT)
    assert (
        await fetch("https://gitlab.com/acme/money/pay/-/merge_requests/7/diffs")
    ).repo == "acme/money/pay"


@pytest.mark.parametrize("max_diff_files", [300, 1])
async def test_every_file_is_named_whether_the_diff_is_whole_or_listed(forge, fetch, max_diff_files):
    forge.max_diff_files = max_diff_files
    change = await fetch(forge.set_pull("acme/pay", 1, **MIXED))

    assert {file.path: file.skipped for file in change.diff.files} == MIXED_SKIPS
    assert not any(file.unreadable for file in change.diff.files)
    assert ("page.html", 1, "<p>a &lt; b</p>") in added(change)
    assert ("pay/retry.py", 21, "value_20 = eval(text)") in added(change)


async def test_a_change_past_300_files_is_read_page_by_page(forge, fetch):
    assert len(added(await fetch(forge.set_pull("acme/pay", 1, after=many(310))))) == 310
    assert len(added(await fetch(forge.set_commit("acme/pay", after=many(310))))) == 310


async def test_a_missing_patch_is_named_as_unread(forge, fetch):
    change = await fetch(forge.set_pull("acme/pay", 1, after=many(2), omit=["src/file_001.py"]))
    assert [(bool(file.unreadable), file.skipped) for file in change.diff.files] == [
        (False, None),
        (True, None),
    ]


async def test_files_past_the_forges_cap_are_reported(forge, fetch):
    forge.max_diff_files = forge.max_listed_files = 3
    last = (await fetch(forge.set_pull("acme/pay", 1, after=many(5)))).diff.files[-1]

    assert last.path is None
    assert "only 3 files" in last.unreadable


async def test_a_comparison_cut_at_300_files_says_so(github, fetch):
    change = await fetch(github.set_compare("acme/pay", "a...b", after=many(301)))
    assert "only 300 files" in change.diff.files[-1].unreadable


@pytest.mark.parametrize("modern", [True, False])
async def test_a_collapsed_file_is_fetched_where_possible_and_else_named(gitlab, fetch, modern):
    gitlab.modern, gitlab.collapse = modern, ["src/file_001.py"]
    collapsed = (await fetch(gitlab.set_pull("acme/pay", 1, after=many(2)))).diff.files[1]
    assert (bool(collapsed.hunks), bool(collapsed.unreadable)) == (modern, not modern)


async def test_a_push_during_the_fetch_never_pairs_a_diff_with_another_commit(forge, fetch):
    url = forge.set_pull("acme/pay", 1, after={"a.py": "first = 1\n"})
    forge.after_request = lambda _: forge.set_pull("acme/pay", 1, after={"a.py": "second = 2\n"})
    change = await fetch(url)

    assert (added(change), change.sha) == ([("a.py", 1, "second = 2")], forge.sha("acme/pay", 1))


async def test_a_redirect_to_another_host_is_not_followed(forge, fetch):
    url = forge.set_pull("acme/pay", 1, **EDIT)
    async with FakeGitHub() as elsewhere:
        forge.fail_next(302, headers={"Location": f"{elsewhere.url}/repos/acme/pay/pulls/1"})
        with pytest.raises(Refused, match="another host"):
            await fetch(url)
        assert elsewhere.requests == []


async def test_a_next_page_on_another_host_is_asked_of_the_configured_one(github, fetch):
    github.max_diff_files = 1
    url = github.set_pull("acme/pay", 1, after=many(101))
    first = json.dumps([{"filename": "first.py", "patch": "@@ -0,0 +1 @@\n+x = 1"}])
    async with FakeGitHub() as elsewhere:
        github.fail_next(200, path="/files", body=first, headers={"Link": f'<{elsewhere.url}/2>; rel="next"'})
        assert [path for path, _, _ in added(await fetch(url))] == ["first.py", "src/file_100.py"]
        assert elsewhere.requests == []


async def test_a_redirect_loop_ends(github, fetch):
    github.fail_next(302, headers={"Location": "/again"}, times=10)
    with pytest.raises(Unavailable, match="loop"):
        await fetch("acme/pay#1")


async def test_each_token_goes_only_to_its_own_forge(github, gitlab, fetch):
    await fetch(github.set_pull("acme/pay", 1, **EDIT))
    await fetch(gitlab.set_pull("acme/pay", 1, **EDIT))

    assert github.token in repr(github.requests) and gitlab.token not in repr(github.requests)
    assert gitlab.token in repr(gitlab.requests) and github.token not in repr(gitlab.requests)


@pytest.mark.parametrize(
    ("status", "headers", "body", "wait"),
    [
        (429, {"Retry-After": "7"}, "{}", 7),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1767225630"}, "{}", 30),
        (403, {}, '{"message": "You have exceeded a secondary rate limit"}', 60),
        (502, {}, "Bad gateway", 1),
    ],
)
async def test_a_short_limit_or_a_hiccup_is_waited_out(forge, fetch, clock, status, headers, body, wait):
    url = forge.set_pull("acme/pay", 1, **EDIT)
    forge.fail_next(status, headers=headers, body=body)

    assert added(await fetch(url))
    assert clock.slept == [wait]


@pytest.mark.parametrize("status", [500, 502, 408, None])
@pytest.mark.parametrize("skipped", [0, 1, 3])
async def test_passing_failures_at_any_step_are_retried_with_pauses(forge, fetch, status, skipped):
    url = forge.set_pull("acme/pay", 1, **EDIT)

    def fail_from_here(_=None):
        if len(forge.requests) == skipped:
            forge.fail_next(status, times=3)

    forge.after_request = fail_from_here
    fail_from_here()
    assert len(added(await fetch(url))) == 1


@pytest.mark.parametrize("status", [502, 429, None])
async def test_a_failure_that_lasts_is_unavailable_and_never_refused(forge, fetch, clock, status):
    url = forge.set_pull("acme/pay", 1, **EDIT)
    forge.fail_next(status, times=10)
    with pytest.raises(Unavailable):
        await fetch(url)
    assert clock.slept == ([60] if status == 429 else [1, 2, 4])


async def test_an_older_gitlab_gives_its_diffs_thirty_at_a_time(gitlab, fetch):
    gitlab.modern = False
    assert len(added(await fetch(gitlab.set_pull("acme/pay", 1, after=many(65))))) == 65


async def test_a_diff_that_gitlab_is_still_making_is_waited_for(gitlab, fetch):
    gitlab.diff_seconds = 5
    url = gitlab.open_pull("acme/pay", 1, {"a.py": "first = 1\n"})
    assert added(await fetch(url)) == [("a.py", 1, "first = 1")]

    sha = gitlab.push("acme/pay", 1, {"a.py": "second = 2\n"})
    change = await fetch(url)
    assert (added(change), change.sha) == ([("a.py", 1, "second = 2")], sha)

    gitlab.diff_seconds = 600
    with pytest.raises(Unavailable, match="still preparing"):
        await fetch(url)


async def test_a_token_without_contents_still_reads_a_private_pull_request(github, fetch):
    github.permissions = {"pull_requests": "read"}
    assert len(added(await fetch(github.set_pull("acme/pay", 1, **EDIT, private=True)))) == 1
    with pytest.raises(Refused, match='"Contents: read" and "Pull requests: read"'):
        await fetch(github.set_commit("acme/pay", **EDIT))


async def test_commit_messages_come_oldest_first_and_are_not_essential(forge, fetch):
    url = forge.open_pull("acme/pay", 1, {"a.py": "x = 1\n"}, message="Add x\n\nWe need it.\n")
    forge.push("acme/pay", 1, {"b.py": "y = 1\n"}, message="Add y")
    assert (await fetch(url)).messages == ("Add x\n\nWe need it.", "Add y")

    forge.fail_next(502, path="/commits")
    change = await fetch(url)
    assert (change.messages, len(added(change))) == ((), 2)


async def test_a_long_rate_limit_says_when_to_try_again(github, connect, fetch, clock):
    github.fail_next(403, headers={"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1767227400"})
    with pytest.raises(Unavailable, match="in 30 min, or set GITHUB_TOKEN"):
        await fetch("acme/pay#1", connect(github_token=None))
    assert clock.slept == []


async def test_a_plain_403_is_not_taken_for_a_rate_limit(github, fetch):
    github.fail_next(403, headers={"x-ratelimit-remaining": "4999"})
    with pytest.raises(Refused, match="denied access"):
        await fetch("acme/pay#1")


async def test_a_login_page_is_not_taken_for_a_change(github, fetch):
    github.fail_next(200, body="<html>Sign in</html>")
    with pytest.raises(Unavailable, match="Check GITHUB_API_URL"):
        await fetch("acme/pay#1")


async def test_a_forge_that_is_down_is_unavailable(connect, fetch):
    async with FakeGitHub() as stopped:
        forges = connect(github_api_url=stopped.url)
    with pytest.raises(Unavailable, match="Could not reach GitHub"):
        await fetch("acme/pay#1", forges)


async def test_a_change_past_the_size_limit_is_refused(forge, fetch):
    forge.max_diff_lines = 10**9
    url = forge.set_pull("acme/pay", 1, after={"big.py": ("x" * 1023 + "\n") * (MAX_BYTES // 1024 + 1)})
    with pytest.raises(Refused, match="5 MB"):
        await fetch(url)


async def test_a_minimal_reply_is_enough(github, connect, fetch):
    url = github.set_pull("acme/pay", 1, **EDIT)
    github.fail_next(200, body='{"body": null}')
    change = await fetch(url, connect(github_api_url=f"{github.url}/api/v3/"))

    assert (change.repo, change.title, change.sha, len(added(change))) == ("acme/pay", "", None, 1)


async def test_paths_are_unknown_unless_certain(github, gitlab, forges):
    github.set_paths("acme/pay", ["a.py"])
    assert await forges.list_paths("acme/missing") is None
    assert await forges.list_paths("pay") is None
    github.fail_next(500, times=4)
    assert await forges.list_paths("acme/pay") is None
    github.tree_truncated = True
    assert await forges.list_paths("acme/pay") is None
    github.tree_truncated = False
    gitlab.set_paths("acme/pay", ["b.py"])
    assert await forges.list_paths("acme/pay") is None


async def test_the_probe_fails_a_bad_token_but_not_an_absent_one(connect):
    assert [ok for _, ok, _ in await connect().probe()] == [True, True]
    bad, absent = await connect(github_token="expired", gitlab_token=None).probe()

    assert bad[:2] == ("GitHub", False) and "GITHUB_TOKEN" in bad[2]
    assert absent[:2] == ("GitLab", True)
