"""What every forge must do. GitHub and GitLab are fakes, and Gitea is the real server."""

import asyncio

import pytest

from bot.errors import Refused
from bot.forges import FORGES
from bot.forges.markdown import marker
from bot.forges.types import Account, Comment
from bot.repos.mirrors import Mirrors, Remote
from tests.forges.conftest import Follower

pytestmark = pytest.mark.slow

REPO = "acme/pay"
MARKER = marker("R7")
SECRET = "ghp_" + "a1B2" * 9
OLD = "".join(f"v{number} = {number}\n" for number in range(1, 41))
# Two hunks: lines 2 to 9 and 28 to 34 of the new file.
NEW = OLD.replace("v5 = 5\n", "five = 5\nsix = 6\n").replace("v30 = 30\n", "thirty = 30\n")


@pytest.fixture(params=FORGES)
def forge(request, github, gitlab):
    return request.getfixturevalue(request.param)


@pytest.fixture
def other_settings(forge):
    return {name.lower(): value for name, value in forge.env.items()}


@pytest.fixture
def link(forge, forges):
    """A pull request of a private repository."""
    forge.set_files(REPO, {"a.py": OLD}, private=True)
    for person in ("ada", "grace"):
        forge.set_role(REPO, person, "write")
    return forges.parse_link(forge.open_pull(REPO, 1, {"a.py": NEW}, title="Count", body="Because."))


def added(change):
    return [(file.path, line.number, line.text) for file in change.diff.files for line in file.added()]


async def body_at(client, link, url):
    return next(comment.body for comment in await client.own_comments(link) if comment.url == url)


# Repositories and people


@pytest.mark.parametrize("private", [True, False])
async def test_a_repository_is_found_by_name_or_address(forge, forges, private):
    head = forge.set_files("acme/old", {"a.py": OLD}, private=private, branch="release/2")
    forge.rename("acme/old", REPO)
    repo = await forges.locate("Acme/Old")

    assert (repo.name, repo.private, repo.default_branch, repo.head) == (REPO, private, "release/2", head)
    assert repo.forge == forge.name == forges.of_remote(f"{repo.url}.git")
    assert await forges.locate(f"<{repo.url}.git>") == repo


async def test_an_empty_repository_has_no_head(forge, client):
    forge.repo(REPO)
    assert (await client.repository(REPO)).head is None


async def test_the_paths_of_a_large_repository_are_all_listed(forge, forges):
    files = {f"src/file_{number:04}.py": "" for number in range(1050)}
    forge.set_files(REPO, files)
    assert await forges.list_paths(REPO) == list(files)


async def test_only_someone_who_may_push_now_can_write(forge, client):
    for role in ("admin", "write", "read"):
        forge.set_role(REPO, f"can-{role}", role)
    logins = ("can-admin", "can-write", "can-read", "outsider")
    people = [Account(str(forge.account(login).id), login, False) for login in logins]
    people += [Account("999", "unknown", False), Account("", "ghost", False)]

    assert [person.login for person in people if await client.can_write(REPO, person)] == list(logins[:2])
    forge.set_role(REPO, "can-write", "read")
    assert not await client.can_write(REPO, people[1])


async def test_a_token_with_all_that_the_manual_lists_passes_the_probe(forges, link):
    report = await forges.probe([link.repo_url])
    assert all(ok for _, ok, _ in report) and report[-1] == (REPO, True, "Has every permission.")


async def test_a_private_repository_asks_for_a_token(forge, connect, link):
    with pytest.raises(Refused, match=f"if it is private, set {forge.name.upper()}_TOKEN"):
        await connect(**{f"{forge.name}_token": None}).fetch(link)
    with pytest.raises(Refused, match="rejected the token"):
        await connect(**{f"{forge.name}_token": "expired"}).fetch(link)


# Changes


async def test_a_pull_request_gives_its_lines_words_and_commit(forge, client, link):
    sha = forge.push(REPO, 1, {"né b.py": "y = 1\n"}, message="Add y\n\nWe need it.\n")
    change = await client.fetch(link)

    assert added(change) == [
        ("a.py", 5, "five = 5"),
        ("a.py", 6, "six = 6"),
        ("a.py", 31, "thirty = 30"),
        ("né b.py", 1, "y = 1"),
    ]
    assert (change.repo, change.title, change.description, change.sha) == (REPO, "Count", "Because.", sha)
    assert change.messages == ("Count", "Add y\n\nWe need it.")


async def test_credentials_are_redacted_everywhere_in_a_change(forge, fetch, link):
    url = forge.open_pull(REPO, 2, {"a.py": f"T = '{SECRET}'\n"}, title=SECRET, body=f"Use {SECRET}")
    assert SECRET not in repr(await fetch(url))


async def test_an_empty_change_is_refused(forge, client, link):
    forge.push(REPO, 1, {"a.py": OLD})
    with pytest.raises(Refused, match="changes no files"):
        await client.fetch(link)


async def test_a_mirror_holds_the_default_branch_and_a_commit_that_a_push_has_passed(
    forge, client, link, tmp_path
):
    first = forge.sha(REPO, 1)
    forge.push(REPO, 1, {"b.py": "y = 1\n"})
    mirrors, remote = Mirrors(tmp_path), Remote(*await client.git_remote(REPO))
    trees = await mirrors.default_tree(remote), await mirrors.tree(remote, link.head_ref, first)

    assert [dict(tree.read_raw(tree.paths(), 1000)) for tree in trees] == [
        {"a.py": OLD.encode()},
        {"a.py": NEW.encode()},
    ]


# Polling


async def test_the_first_poll_gives_what_is_open_and_no_comment(forge, client, link):
    forge.open_pull(REPO, 2, {"b.py": "y = 1\n"}, draft=True, labels=["no-review"])
    forge.open_pull(REPO, 3, {"c.py": "y = 1\n"}, state="closed")
    forge.comment(REPO, 1, "Before the watch")
    follower = Follower(client)
    news = await follower.news()
    plain, odd = news.pulls

    assert (plain.link, plain.title, plain.sha, plain.base_branch) == (
        link,
        "Count",
        forge.sha(REPO, 1),
        "main",
    )
    assert (plain.author.login, plain.author.is_bot, plain.from_fork) == ("ada", False, False)
    assert [(pull.draft, pull.labels) for pull in (plain, odd)] == [(False, ()), (True, ("no-review",))]
    assert await client.pull_request(link) == plain
    assert news.comments == await follower.comments() == ()


@pytest.mark.parametrize("gap", [0, 3600])
async def test_each_step_of_a_pull_requests_life_is_seen_once(forge, client, link, clock, gap):
    news = Follower(client).pulls
    await news()
    steps = [
        (lambda: forge.push(REPO, 1, {"b.py": "x = 1\n"}), "open", False),
        (lambda: forge.rebase(REPO, 1), "open", False),
        (lambda: forge.update_pull(REPO, 1, draft=True), "open", True),
        (lambda: forge.update_pull(REPO, 1, draft=False), "open", False),
        (lambda: forge.update_pull(REPO, 1, state="closed"), "closed", False),
        (lambda: forge.update_pull(REPO, 1, state="open"), "open", False),
        (lambda: forge.merge(REPO, 1), "merged", False),
    ]
    for act, state, draft in steps:
        clock.pass_time(gap)
        act()
        assert [(p.sha, p.state, p.draft) for p in await news()] == [(forge.sha(REPO, 1), state, draft)]
        assert await news() == ()


async def test_a_retarget_a_rebase_and_a_merge_from_the_base_are_seen_with_their_diffs(forge, client, link):
    stacked, news = client.pull_link(REPO, 2), Follower(client).pulls
    forge.open_pull(REPO, 2, {"b.py": "x = 1\n"}, base="change-1")
    forge.merge(REPO, 1)
    await news()

    async def seen():
        [pull] = await news()
        return pull.base_branch, pull.sha, [file.path for file in (await client.fetch(stacked)).diff.files]

    sha = forge.sha(REPO, 2)
    forge.retarget(REPO, 2, "main")
    assert await seen() == ("main", sha, ["a.py", "b.py"])
    sha = forge.rebase(REPO, 2)
    assert await seen() == ("main", sha, ["b.py"])
    forge.commit_to(REPO, "main", {"c.py": "y = 1\n"})
    sha = forge.merge_base_in(REPO, 2)
    assert await seen() == ("main", sha, ["b.py"])


async def test_whatever_people_type_is_heard_once(forge, client, link):
    first = forge.comment(REPO, 1, "Before the watch", path="a.py", line=5)
    news = Follower(client).comments
    await news()

    forge.reply(first, f"reject this, use {SECRET}", author="ada")
    [reply] = await news()
    [thread] = await client.threads(link)
    assert (reply.link, reply.author.login, reply.path, reply.line) == (link, "ada", "a.py", 5)
    assert (reply.thread, reply.reply_to, reply) == (thread.id, thread.comments[0].id, thread.comments[1])
    assert SECRET not in reply.body

    forge.submit_review(REPO, 1, "@precedent remember: money is cents")
    assert [(c.body, c.path) for c in await news()] == [("@precedent remember: money is cents", None)]
    ours = await client.add_comment(link, "Ours")
    assert [(c.id, c.author) for c in await news()] == [(ours.id, await client.identity(REPO))]
    assert await news() == ()
    assert len(await client.comments(link)) == 4


async def test_a_corrected_comment_is_heard_again(forge, client, link, clock):
    news = Follower(client).comments
    await news()
    comment = forge.comment(REPO, 1, "@precednet review")
    [typo] = await news()
    clock.pass_time(90)
    await asyncio.sleep(1.1 * (forge.name == "gitea"))
    forge.edit(comment, "@precedent review")
    assert [(c.id, c.body) for c in await news()] == [(typo.id, "@precedent review")]


async def test_a_renamed_repository_says_so_and_is_still_read_and_written(forge, client, link):
    follower = Follower(client)
    assert (await follower.news()).renamed is None
    forge.rename(REPO, "acme/payments")

    assert (await follower.news()).renamed == (await client.fetch(link)).repo == "acme/payments"
    await client.submit_review(link, None, "Fine.", [Comment("a.py", 5, "Gone", side="old")])
    assert [(c.path, c.line) for c in forge.comments("acme/payments", 1) if c.path] == [("a.py", 5)]


async def test_threads_say_who_resolved_them_and_whether_their_lines_changed(forge, client, link):
    _, dismissed, _ = (forge.comment(REPO, 1, "Hm", path="a.py", line=line) for line in (5, 6, 31))
    forge.comment(REPO, 1, "No thread")
    forge.resolve(dismissed, by="ada")
    forge.push(REPO, 1, {"a.py": "zero = 0\n" + NEW.replace("thirty", "trente")})

    assert [
        (t.resolved, t.resolved_by and t.resolved_by.login, t.outdated) for t in await client.threads(link)
    ] == [
        (False, None, False),
        (True, "ada", False),
        (False, None, True),
    ]
    forge.resolve(dismissed, by=None)
    assert not any(thread.resolved for thread in await client.threads(link))


async def test_past_review_comments_come_with_their_code_and_outcome(forge, client, link):
    changed = forge.comment(REPO, 1, "Name it better", path="a.py", line=6)
    forge.reply(changed, "Done", author="ada")
    forge.comment(REPO, 1, "Ignored", path="a.py", line=5)
    forge.resolve(forge.comment(REPO, 1, "Resolved", path="a.py", line=31))
    forge.comment(REPO, 1, "Not on the diff")
    forge.push(REPO, 1, {"a.py": NEW.replace("six", "half_dozen")})
    page = await client.review_comments(REPO, None)

    assert [(c.body, c.acted_on) for c in page.comments] == [
        ("Resolved", True),
        ("Ignored", False),
        ("Done", True),
        ("Name it better", True),
    ]
    *_, reply, first = page.comments
    assert (first.link, first.path, reply.reply_to, page.cursor) == (link, "a.py", first.id, None)
    assert "+six = 6" in first.hunk and first.url == f"{link.url}#{first.id}"


# Posting


async def test_comments_sit_on_added_kept_and_removed_lines_and_a_range_on_its_last(forge, client, link):
    comments = [
        Comment("a.py", 5, "Added"),
        Comment("a.py", 8, "Kept"),
        Comment("a.py", 30, "Removed", side="old"),
        Comment("a.py", 7, "Range", start_line=4),
    ]
    review = await client.submit_review(link, forge.sha(REPO, 1), MARKER, comments)

    wanted = [(c.body, c.line, c.side) for c in comments]
    assert [(c.body, c.line, c.side) for c in forge.comments(REPO, 1) if c.path] == wanted
    assert [(c.body, c.line, c.side) for c in review.comments] == wanted
    assert [(t.id, t.comments[0].id) for t in await client.threads(link)] == [
        (comment.thread, comment.id) for comment in review.comments
    ]
    assert await body_at(client, link, review.url) == MARKER


async def test_only_what_is_outside_the_diff_moves_to_the_body(client, link):
    comments = [Comment("a.py", 20, "Far"), Comment("a.py", 5, "Near"), Comment("b.py", 1, "Elsewhere")]
    review = await client.submit_review(link, None, MARKER, comments)

    assert [comment and comment.body for comment in review.comments] == [None, "Near", None]
    assert await body_at(client, link, review.url) == f"{MARKER}\n\n**a.py:20**\nFar\n\n**b.py:1**\nElsewhere"


async def test_a_push_since_the_review_leaves_a_comment_on_the_code_that_it_is_about(forge, client, link):
    sha = forge.sha(REPO, 1)
    forge.push(REPO, 1, {"a.py": "zero = 0\n" + NEW})
    await client.submit_review(link, sha, MARKER, [Comment("a.py", 5, "Why five?")])

    [past] = (await client.review_comments(REPO, None)).comments
    assert past.body == "Why five?" and "+five = 5" in past.hunk


async def test_a_very_long_review_is_cut_to_fit_and_keeps_its_marker(forges, link):
    url = await forges.post_review(link, None, MARKER, [Comment("a.py", None, "x" * 1000)] * 100)
    assert await forges.find_review(link, MARKER) == url


async def test_a_comment_is_edited_in_place_until_someone_deletes_it(forge, client, link):
    summary = await client.add_comment(link, "First")
    [note] = (await client.submit_review(link, None, "", [Comment("a.py", 5, "Open")])).comments
    assert await client.edit_comment(link, summary.id, "Second")
    assert await client.edit_comment(link, note.id, "Fixed")
    assert [comment.body for comment in forge.comments(REPO, 1)] == ["Second", "Fixed"]

    forge.delete(forge.comments(REPO, 1)[0])
    assert not await client.edit_comment(link, summary.id, "Third")


async def test_a_conversation_stays_in_its_thread_when_a_push_moves_the_line(forge, client, link):
    forge.reply(forge.comment(REPO, 1, "Why?", path="a.py", line=5), "Good question.", author="ada")
    forge.push(REPO, 1, {"a.py": "zero = 0\n" + NEW})
    [thread] = await client.threads(link)
    answer = await client.reply(link, thread.comments[1].thread, "Because.")
    forge.reply(forge.comments(REPO, 1, by=forge.login)[-1], "I see.")
    await client.reply(link, None, "To all.")

    [thread] = await client.threads(link)
    assert [c.body for c in thread.comments] == ["Why?", "Good question.", "Because.", "I see."]
    assert {c.thread for c in thread.comments} == {answer.thread}
    assert [c.path for c in await client.own_comments(link)] == ["a.py", None]


async def test_resolving_says_truly_whether_it_did(forge, client, link):
    forge.comment(REPO, 1, "Hm", path="a.py", line=5)
    [thread] = await client.threads(link)
    assert await client.resolve(link, thread.id) == (await client.threads(link))[0].resolved


async def test_a_commit_status_can_be_set_again_and_skipped_passes(forge, client, link):
    sha = forge.sha(REPO, 1)
    for state in ("pending", "pending", "skipped"):
        assert await client.set_status(link, sha, state, "🎉 " + "long " * 100)
    assert (forge.status(REPO, sha)["state"], forge.status(REPO, sha)["target_url"]) == ("success", link.url)

    await client.set_status(link, sha, "error", "Partial")
    assert forge.status(REPO, sha)["state"] in ("failed", "error")
